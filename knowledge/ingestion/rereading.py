"""Reads again the originals that were stored before hidden content, or leaks, were looked for.

A document serves meanwhile, and its status, which is about its upload, does not change.
"""

import logging
import uuid

from django.db import transaction
from django.db.models import F, QuerySet

from knowledge.ingestion.editions import build_edition, give_up, served_text, set_aside
from knowledge.ingestion.screening import screened
from knowledge.ingestion.uploads import let_uploads_pass, parse_stored
from knowledge.models import Document
from knowledge.parsers import may_hide
from knowledge.parsers.types import AllHidden, Parsed, Unreadable
from knowledge.search.indexing import discard, lock_index, remove_discarded
from ragchat.base.jobs import Abandoned, Claim, claim_next
from ragchat.inference.embedder import EmbedderUnavailable

logger = logging.getLogger(__name__)


def unchecked_documents() -> QuerySet[Document]:
    return Document.objects.filter(hides_content=None).exclude(original="")


def unscreened_documents() -> QuerySet[Document]:
    return Document.objects.filter(findings__isnull=True, editions__live=True)


def screen_next() -> bool:
    """False if none is left."""
    if document := unscreened_documents().first():
        found = screened(served_text(document) or Parsed(()))
        Document.objects.filter(pk=document.pk, findings__isnull=True).update(
            **found, held_late=found["held"]
        )
    return document is not None


def reread_next() -> bool:
    """False if nothing is left to claim."""
    waiting = unchecked_documents().exclude(status=Document.Status.PENDING).order_by("size")
    claim = claim_next(waiting, is_attempt=False, claim=uuid.uuid4())
    if claim is None:
        return False
    try:
        with claim.renewing():
            _reread(claim)
    except Abandoned:
        give_up(claim)
    except AllHidden as cause:
        _stop_serving(claim, str(cause))
    except Unreadable as cause:
        if may_hide(claim.job.original_name):
            warning = f"It could not be checked for hidden content. {cause}"
            give_up(claim, hides_content=True, warning=warning)
        else:
            give_up(claim, hides_content=False)
    except EmbedderUnavailable as cause:
        set_aside(claim, cause)
    except Exception:
        # It may pass. The lease runs out, and the sweep tries again.
        logger.exception("Document %s could not be read again.", claim.job.pk)
    remove_discarded()
    return True


def _reread(claim: Claim[Document]) -> None:
    parsed = parse_stored(claim.job.original, claim.job.original_name)
    if not parsed.hidden:
        give_up(claim, hides_content=False)  # its passages are right as they are
        return
    outcome = {"hides_content": True, "warning": parsed.warning}
    for _ in build_edition(claim, parsed, logger.warning, **outcome):
        let_uploads_pass()


@transaction.atomic
def _stop_serving(claim: Claim[Document], error: str) -> None:
    lock_index()
    failed = {"status": Document.Status.FAILED, "error": error, "hides_content": True}
    if claim.release(claim=None, revision=F("revision") + 1, **failed):
        discard(claim.job.pk)
