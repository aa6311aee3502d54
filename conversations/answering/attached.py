"""What the files of a conversation and of its project bring to one of its questions."""

import asyncio
import time
from dataclasses import dataclass
from uuid import UUID

from conversations.attachments.searching import passages_of, take_up_files
from conversations.history.window import Window
from conversations.models import Attachment, Conversation, Turn
from knowledge.search.candidates import Candidate
from ragchat.base.threads import compute, in_thread

WAIT_SECONDS = 10
# A notice is not encrypted, so none of these names the file.
STILL_READING = "An attached file is still being read. Ask again when it is ready."
UNREADABLE = "An attached file could not be read, so I know nothing of what it says."
_POLL_SECONDS = 0.2
# In search score.
_JUST_ATTACHED = 0.5
_OF_THE_PROJECT = 0.25


@dataclass(frozen=True)
class Attached:
    passages: tuple[Candidate, ...] = ()
    new: tuple[UUID, ...] = ()  # since the last answer, so that a bare "this" means them
    of_the_project: tuple[UUID, ...] = ()
    pictures: tuple[UUID, ...] = ()  # the latest first
    notice: str = ""


async def consult_attachments(question: Turn, window: Window) -> Attached:
    conversation = question.conversation
    if not (conversation.had_attachments or conversation.project_id):
        return Attached()
    deadline = time.monotonic() + WAIT_SECONDS
    files = await in_thread(take_up_files, conversation)
    while _any_is(Attachment.Status.PENDING, files) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        files = await in_thread(take_up_files, conversation)
    return await compute(_consult, conversation, window, files) if files else Attached()


def _consult(conversation: Conversation, window: Window, files: list[Attachment]) -> Attached:
    new = _new_since(conversation, window, files)
    notice = UNREADABLE * _any_is(Attachment.Status.FAILED, new)
    head_starts = {
        file: _OF_THE_PROJECT * bool(file.project_id and not file.is_picture) for file in files
    }
    return Attached(
        tuple(passages_of(head_starts | dict.fromkeys(new, _JUST_ATTACHED))),
        tuple(file.pk for file in new),
        tuple(file.pk for file in files if file.project_id),
        tuple(file.pk for file in reversed(files) if file.is_picture),
        STILL_READING if _any_is(Attachment.Status.PENDING, files) else notice,
    )


def _new_since(
    conversation: Conversation, window: Window, files: list[Attachment]
) -> list[Attachment]:
    """An answer that found nothing, as when it came too early, has not used a file up."""
    answered = [t.id for t in window.turns if t.mode not in ("", Turn.Mode.FIXED)]
    last = Turn.objects.filter(pk__in=answered[-1:]).values_list("created_at", flat=True).first()
    return [file for file in files if file.created_at >= (last or conversation.created_at)]


def _any_is(status: str, files: list[Attachment]) -> bool:
    return any(file.status == status for file in files)
