"""Embeds again what another embedder made. Until its turn, a document is found by its words.

It starts from the stored passages, so the text stays exactly as it is. A document's status is about
its upload, and does not change.
"""

import logging
import time
import uuid

from django.conf import settings
from django.db.models import F, QuerySet

from knowledge.ingestion.editions import build_edition, give_up, served_text, set_aside
from knowledge.ingestion.embedder_choice import has_yet_to_switch
from knowledge.ingestion.uploads import let_uploads_pass
from knowledge.models import Document, Edition
from knowledge.search.index import passage_index
from knowledge.search.indexing import remove_discarded
from ragchat.base.jobs import Abandoned, claim_next
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable

logger = logging.getLogger(__name__)

_LEASES_TO_LAPSE = 3  # a sweep reaches only one of the workers
_chosen_here: set[str] = set()


def stale_editions() -> QuerySet[Edition]:
    """What is left to embed again. Empty while an endpoint has yet to say which model it has."""
    current = embedder().id
    live = Edition.objects.filter(live=True)
    return live.exclude(embedder=current) if current else live.none()


def follow_embedder() -> None:
    """Brings the passages and the index into line with this process's embedder."""
    model = embedder()
    try:
        model.connect()
    except EmbedderUnavailable:
        return

    def leads() -> bool:
        return model is embedder() and not has_yet_to_switch() and is_chosen(model.id)

    if leads():
        passage_index().prepare(model)
        while leads() and reembed_next():
            let_uploads_pass()
    if leads():
        passage_index().drop_unused(model)


def reembed_next() -> bool:
    """False if nothing is left to claim, or if going on is unlikely to help."""
    stale = Document.objects.filter(pk__in=stale_editions().values("document"))
    # Those that were tried before come last, so that they cannot hold up the rest.
    waiting = stale.exclude(status="pending").order_by(F("lease_until").asc(nulls_first=True))
    claim = claim_next(waiting, is_attempt=False, claim=uuid.uuid4())
    if claim is None:
        return False
    try:
        with claim.renewing():
            if (served := served_text(claim.job)) is None:
                raise Abandoned
            for _ in build_edition(claim, served, logger.warning):
                let_uploads_pass()
    except Abandoned:
        give_up(claim)
    except EmbedderUnavailable as cause:
        set_aside(claim, cause)
        return False
    finally:
        remove_discarded()
    return True


def choose_afresh() -> None:
    """A worker that an admin switches counts as newly started, even with a model it had before."""
    _chosen_here.clear()


def is_chosen(embedder_id: str) -> bool:
    """Also makes or renews the choice, where this worker may."""
    file = settings.DATA_DIR / "embedder"
    try:
        chosen, age = file.read_bytes(), time.time() - file.stat().st_mtime
    except FileNotFoundError:
        chosen, age = b"", float("inf")
    if chosen == embedder_id.encode():
        file.touch()
    elif embedder_id not in _chosen_here or age > _LEASES_TO_LAPSE * settings.LEASE_SECONDS:
        file.touch(0o600)
        file.write_bytes(embedder_id.encode())
    else:
        return False
    _chosen_here.add(embedder_id)
    return True
