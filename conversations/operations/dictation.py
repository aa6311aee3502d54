"""Turns what a person said into text for their message box. Neither is kept."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO
from uuid import UUID

from django.conf import settings

from conversations.operations.connection import UnreadableKey, key_of
from conversations.operations.models import Transcriber
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, RateLimited, Unavailable
from ragchat.base.rates import spend
from ragchat.base.text import clean_text
from ragchat.base.threads import release_connection
from ragchat.inference import whisper_loading
from ragchat.inference.speech import read_wav, trimmed
from ragchat.inference.transcription_endpoint import TranscriptionEndpoint

# In one process. The local model takes their windows in turn, so more would only wait longer.
AT_ONCE_LOCALLY = 8
AT_ONCE_BY_ENDPOINT = 32
EACH_AT_ONCE = 2  # one that was cancelled in the browser still runs to its end

_lock = threading.Lock()
_speakers: list[UUID] = []


def transcriber_in_use() -> Transcriber | None:
    return Transcriber.objects.filter(state=Transcriber.State.READY).first()


def prepare_dictation() -> Transcriber | None:
    """For a page that offers it, so that the model is there by the time that someone speaks."""
    transcriber = transcriber_in_use()
    if transcriber and not transcriber.base_url:
        whisper_loading.start_loading(transcriber.model)
    else:
        whisper_loading.unload()
    return transcriber


def transcribe(
    user: User, recording: IO[bytes], languages: Collection[str], told_of: str | None
) -> str:
    """`told_of` is the recipient that the person was shown, and `languages` are likely ones."""
    if (transcriber := transcriber_in_use()) is None:
        raise Conflict("Dictation is off. An admin can turn it on.")
    if told_of not in (None, transcriber.recipient):
        raise Conflict(
            "An admin has changed where recordings are transcribed, so this one was not passed "
            "on. Reload the page."
        )
    with _place_for(user, AT_ONCE_BY_ENDPOINT if transcriber.base_url else AT_ONCE_LOCALLY):
        spend(settings.QUESTION_RATE, "recordings", user.pk)
        release_connection()
        if not len(speech := trimmed(read_wav(recording))):
            return ""
        if transcriber.base_url:
            return clean_text(_endpoint(transcriber).transcribe(speech)).strip()
        return clean_text(whisper_loading.loaded(transcriber.model).transcribe(speech, languages))


def _endpoint(transcriber: Transcriber) -> TranscriptionEndpoint:
    try:
        return TranscriptionEndpoint(transcriber.base_url, transcriber.model, key_of(transcriber))
    except UnreadableKey as problem:
        raise Unavailable(problem.detail) from None


@contextmanager
def _place_for(user: User, places: int) -> Iterator[None]:
    with _lock:
        is_full = len(_speakers) >= places or _speakers.count(user.pk) >= EACH_AT_ONCE
        if is_full and settings.LIMITS_ON:
            raise RateLimited("Too many recordings are being transcribed. Try again shortly.", 5)
        _speakers.append(user.pk)
    try:
        yield
    finally:
        with _lock:
            _speakers.remove(user.pk)
