"""What the files attached to a conversation bring to one of its questions."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from conversations.attachments.attaching import files_of, passages_of
from conversations.attachments.mentions import files_meant, wants_the_whole
from conversations.history.window import Window
from conversations.memory.reading.intent import Intent, intent_of
from conversations.models import Attachment, Turn
from knowledge.search.candidates import Candidate
from knowledge.search.ranking import Found, Hit, hit_of
from ragchat.base.threads import compute, in_thread

WAIT_SECONDS = 10
# A notice is not encrypted, so none of these names the file.
STILL_READING = "An attached file is still being read. Ask again when it is ready."
UNREADABLE = "An attached file could not be read, so I know nothing of what it says."
_POLL_SECONDS = 0.2
_HEAD_START = 1.0  # in search score, for a file that the question points at
T = TypeVar("T")

_MOST_PASSAGES = 40


@dataclass(frozen=True)
class Attached:
    passages: tuple[Candidate, ...] = ()
    is_asked_about: bool = False
    overview: Found | None = None  # for a question about a file as a whole
    notice: str = ""
    is_lacking: bool = False  # the question is only about a file of which nothing is known


async def consult_attachments(question: Turn, window: Window) -> Attached:
    is_small_talk = (Intent.GREETING, Intent.THANKS)
    if not question.conversation.had_attachments or intent_of(question.content) in is_small_talk:
        return Attached()
    deadline = time.monotonic() + WAIT_SECONDS
    files = await in_thread(files_of, question.conversation)
    while _having(Attachment.Status.PENDING, files) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        files = await in_thread(files_of, question.conversation)
    return await compute(_consult, question.content, window, files) if files else Attached()


def _consult(question: str, window: Window, files: list[Attachment]) -> Attached:
    meant = list(files_meant(question, files, _new_since(window, files)))
    notice = STILL_READING * bool(_having(Attachment.Status.PENDING, files))
    if not notice and _having(Attachment.Status.FAILED, meant):
        notice = UNREADABLE
    passages = passages_of(meant, _HEAD_START)
    if meant and wants_the_whole(question, meant):
        if not passages:
            return Attached(notice=notice, is_lacking=True)
        return Attached(is_asked_about=True, overview=spread_over(passages), notice=notice)
    others = passages_of([file for file in files if file not in meant])
    return Attached((*passages, *others), bool(passages), notice=notice)


def _new_since(window: Window, files: list[Attachment]) -> list[Attachment]:
    """An answer that found nothing, as when it came too early, has not used a file up."""
    answered = [t.id for t in window.turns if t.mode not in ("", Turn.Mode.FIXED)]
    last = Turn.objects.filter(pk__in=answered[-1:]).values_list("created_at", flat=True).first()
    return [file for file in files if last is None or file.created_at > last]


def _having(status: str, files: list[Attachment]) -> list[Attachment]:
    return [file for file in files if file.status == status]


def spread_over(passages: Sequence[Candidate]) -> Found:
    """Each file gets the same share, or a long one would crowd out a short one."""
    files = [list(its) for _, its in groupby(passages, lambda each: each.document_id)]
    chosen = [each for its in files for each in evenly(its, _MOST_PASSAGES // len(files))]
    return Found(tuple(hit_of(each, 0, 0, 0) for each in chosen), len(passages))


def evenly(items: Sequence[T], count: int) -> list[T]:
    """From the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(i * (len(items) - 1) / max(count - 1, 1))] for i in range(count)]


def thinned(hits: Sequence[Hit], fits: Callable[[list[Hit]], bool]) -> list[Hit]:
    choices = (evenly(hits, count) for count in range(len(hits), 1, -1))
    return next(filter(fits, choices), list(hits[:1]))
