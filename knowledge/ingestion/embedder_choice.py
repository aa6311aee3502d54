"""The embedder that an admin chooses, and when to offer them the multilingual one.

A worker fetches and loads the wanted model first. Only then does each process take it up.
"""

import logging

from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.db.models import Count, Q

from knowledge.ingestion.uploads import WORK_ON_DOCUMENTS
from knowledge.models import Edition, EmbedderChoice
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.jobs import MAX_ATTEMPTS, claim_next, send_on_commit
from ragchat.base.threads import release_connection
from ragchat.inference.configured import (
    ENGLISH,
    embedder_name,
    environment_names_embedder,
    load_embedder,
    use_chosen,
)

logger = logging.getLogger(__name__)

_INTERRUPTED = f"Loading it was interrupted {MAX_ATTEMPTS} times. The server may be out of memory."


def current_choice() -> EmbedderChoice:
    return EmbedderChoice.objects.first() or EmbedderChoice(pk=1, name=ENGLISH)


def has_yet_to_switch() -> bool:
    """Such a process must not undo the work of those that have switched."""
    return not environment_names_embedder() and embedder_name() != current_choice().name


def multilingual_offer() -> dict[str, int] | None:
    """The counts of documents, if enough are in other languages to be no misreading."""
    choice = current_choice()
    if environment_names_embedder() or (choice.wanted or choice.name) != ENGLISH:
        return None
    counts = Edition.objects.filter(live=True).aggregate(
        other=Count("pk", filter=~Q(language__in=["en", ""])), total=Count("pk")
    )
    other, total = counts["other"], counts["total"]
    return counts if other and other >= total / (10 if other >= 3 else 3) else None


@transaction.atomic
def choose_embedder(admin: User, name: str) -> None:
    """Choosing the one in use calls off a change."""
    choice, _ = EmbedderChoice.objects.select_for_update().get_or_create({"name": ENGLISH}, pk=1)
    if name != (choice.wanted or choice.name):
        EmbedderChoice(pk=1, name=choice.name, wanted="" if name == choice.name else name).save()
        record("embedder.chosen", admin.pk, None, model=name)
        send_on_commit(WORK_ON_DOCUMENTS)


def fetch_wanted() -> None:
    claim = claim_next(EmbedderChoice.objects.exclude(wanted=""))
    if claim is None:
        return
    name = claim.job.wanted
    with claim.renewing():
        error = _INTERRUPTED if claim.job.attempts > MAX_ATTEMPTS else _try_loading(name)
    with transaction.atomic():
        if claim.release(wanted="", error=error, name=claim.job.name if error else name) and error:
            record("embedder.failed", None, None, model=name)


def take_up_choice() -> bool:
    """True if this process has switched. If it cannot, all go back to the model that it has."""
    name, old = current_choice().name, embedder_name()
    if environment_names_embedder() or name == old:
        return False
    if error := _try_loading(name):
        with transaction.atomic():
            if EmbedderChoice.objects.filter(name=name).update(name=old, wanted="", error=error):
                record("embedder.failed", None, None, model=name)
        return False
    use_chosen(name)
    return True


def _try_loading(name: str) -> str:
    """Why it failed, or else nothing."""
    release_connection()
    try:
        load_embedder(name)
    except ImproperlyConfigured as cause:
        return str(cause)
    except Exception as cause:  # a full disk or a damaged file: each library has its own errors
        logger.exception("The embedder %s could not be loaded.", name)
        return f"The model {name} could not be loaded ({type(cause).__name__}: {cause})."
    return ""
