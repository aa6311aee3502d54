"""What the files attached to a conversation bring to one of its questions."""

import asyncio
import time
from dataclasses import dataclass
from uuid import UUID

from conversations.attachments.attaching import files_of, passages_of
from conversations.history.window import Window
from conversations.models import Attachment, Turn
from knowledge.search.candidates import Candidate
from ragchat.base.threads import compute, in_thread

WAIT_SECONDS = 10
# A notice is not encrypted, so none of these names the file.
STILL_READING = "An attached file is still being read. Ask again when it is ready."
UNREADABLE = "An attached file could not be read, so I know nothing of what it says."
_POLL_SECONDS = 0.2
_HEAD_START = 0.5  # in search score, for a file that has just been attached


@dataclass(frozen=True)
class Attached:
    passages: tuple[Candidate, ...] = ()
    new: tuple[UUID, ...] = ()  # since the last answer, so that a bare "this" means them
    notice: str = ""


async def consult_attachments(question: Turn, window: Window) -> Attached:
    if not question.conversation.had_attachments:
        return Attached()
    deadline = time.monotonic() + WAIT_SECONDS
    files = await in_thread(files_of, question.conversation)
    while _any_is(Attachment.Status.PENDING, files) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        files = await in_thread(files_of, question.conversation)
    return await compute(_consult, window, files) if files else Attached()


def _consult(window: Window, files: list[Attachment]) -> Attached:
    new = _new_since(window, files)
    notice = UNREADABLE * _any_is(Attachment.Status.FAILED, new)
    return Attached(
        tuple(each for file in files for each in passages_of(file, _HEAD_START * (file in new))),
        tuple(file.pk for file in new),
        STILL_READING if _any_is(Attachment.Status.PENDING, files) else notice,
    )


def _new_since(window: Window, files: list[Attachment]) -> list[Attachment]:
    """An answer that found nothing, as when it came too early, has not used a file up."""
    answered = [t.id for t in window.turns if t.mode not in ("", Turn.Mode.FIXED)]
    last = Turn.objects.filter(pk__in=answered[-1:]).values_list("created_at", flat=True).first()
    return [file for file in files if last is None or file.created_at > last]


def _any_is(status: str, files: list[Attachment]) -> bool:
    return any(file.status == status for file in files)
