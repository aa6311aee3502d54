"""How an admin turns dictation on: with a Whisper model, which a job fetches, or an endpoint."""

import logging

import numpy as np
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from conversations.operations.connection import keep_key
from conversations.operations.models import Transcriber
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.jobs import MAX_ATTEMPTS, claim_next, send_on_commit
from ragchat.base.threads import release_connection
from ragchat.inference.model_files import WHISPER, converted_model
from ragchat.inference.speech import RATE
from ragchat.inference.transcription_endpoint import TranscriptionEndpoint

logger = logging.getLogger(__name__)

FETCH_WHISPER = "conversations.tasks.fetch_whisper"

_INTERRUPTED = f"It was interrupted {MAX_ATTEMPTS} times. The server may be out of memory."


@transaction.atomic
def use_whisper(admin: User, name: str) -> None:
    if not Transcriber.pending().filter(model=name).exists():
        _save(admin, Transcriber(pk=1, model=name, state=Transcriber.State.FETCHING))
        send_on_commit(FETCH_WHISPER)


def use_endpoint(admin: User, base_url: str, api_key: str, model: str) -> None:
    """Raises Unavailable, and saves nothing, unless the server accepts a second of silence."""
    release_connection()
    TranscriptionEndpoint(base_url, model, api_key).transcribe(np.zeros(RATE, np.int16))
    chosen = Transcriber(pk=1, base_url=base_url, model=model, state=Transcriber.State.READY)
    keep_key(chosen, api_key)
    _save(admin, chosen)


@transaction.atomic
def turn_off(admin: User) -> None:
    if Transcriber.objects.all().delete()[0]:
        record("dictation.turned_off", admin.pk, None)
        note(Transcriber, 1)


def fetch_next() -> None:
    if (claim := claim_next(Transcriber.pending())) is None:
        return
    name = claim.job.model
    with claim.renewing():
        error = _INTERRUPTED if claim.job.attempts > MAX_ATTEMPTS else _try_fetching(name)
    state = Transcriber.State.FAILED if error else Transcriber.State.READY
    # Another worker's claim on a later choice has the same row, and the same count of attempts.
    claim.row.filter(model=name).update(state=state, error=error, lease_until=None)


@transaction.atomic
def _save(admin: User, chosen: Transcriber) -> None:
    chosen.save()
    record("dictation.turned_on", admin.pk, None, address=chosen.base_url, model=chosen.model)
    note(Transcriber, 1)


def _try_fetching(name: str) -> str:
    """Why it failed, or else nothing."""
    release_connection()
    try:
        converted_model(name, WHISPER)
    except ImproperlyConfigured as cause:
        return str(cause)
    except Exception as cause:  # a full disk or a damaged file: each library has its own errors
        logger.exception("The speech model %s could not be prepared.", name)
        return f"The model {name} could not be prepared ({type(cause).__name__}: {cause})."
    return ""
