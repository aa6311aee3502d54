"""What of a conversation its owner may share, and why the rest is left out.

A question goes or stays with its answer, since it tells what the answer is about.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from conversations.governance.erasure.repeats import Erased
from conversations.history.citations import without_citations
from conversations.history.standing import NO_GROUNDS, Ground, Grounds, grounds_of, standings
from conversations.history.tree import branch_ids
from conversations.memory.models import UsedMemory
from conversations.memory.recall.usable import drawn_from_elsewhere
from conversations.models import Conversation, Source, Turn, without_forgotten
from knowledge.search.terms import terms_of
from ragchat.base.errors import TooLarge

MAX_TURNS = 1000
_GONE = Erased.said("", is_sensitive=True)


class Reason(StrEnum):
    UNFINISHED = "its answer is not finished"
    MEMORY = "it draws on your memory, or may repeat an answer that did"
    DOCUMENT = "it rests on a document that has changed, or that you cannot read now"
    FILE = "it rests on a file that is not included"
    IMPORTED = "it may rest on a file that was not imported with it"


@dataclass(frozen=True)
class Part:
    """A question and what answered it."""

    turns: Sequence[Turn]
    grounds: Grounds
    left_out: Reason | None = None


def offer(conversation: Conversation, files: Collection[UUID]) -> list[Part]:
    """The branch that is shown."""
    ids = branch_ids(conversation.head_id, MAX_TURNS + 1)
    if len(ids) > MAX_TURNS:
        raise TooLarge(f"A conversation of over {MAX_TURNS:,} messages cannot be shared.")
    parts = parts_of(conversation, ids)
    if conversation.had_attachments:
        parts = list(map(_with_files_shown, parts))
    personal = set(_personal([turn for part in parts for turn in part.turns]))
    lapsed = standings(conversation.owner_id, dict(enumerate(part.grounds for part in parts)))

    def reason(place: int, part: Part) -> Reason | None:
        if any(turn.status == Turn.Status.STREAMING or not turn.content for turn in part.turns):
            return Reason.UNFINISHED
        if any(turn.pk in personal or not text_of(turn) for turn in part.turns):
            return Reason.MEMORY
        if conversation.had_attachments and part.turns[0].pk.version == 5:  # as an import makes it
            return Reason.IMPORTED
        if lapsed[place]:
            return Reason.DOCUMENT
        return None if files_in([part]) <= set(files) else Reason.FILE

    return [replace(part, left_out=reason(place, part)) for place, part in enumerate(parts)]


def parts_of(conversation: Conversation, ids: Sequence[UUID]) -> list[Part]:
    grounds, runs = grounds_of(ids), list[list[Turn]]()
    for turn in conversation.turns.filter(pk__in=ids).order_by("number"):
        if turn.role == Turn.Role.USER or not runs:
            runs.append([])
        runs[-1].append(turn)
    return [
        Part(turns, NO_GROUNDS.union(*(grounds.get(turn.pk, NO_GROUNDS) for turn in turns)))
        for turns in runs
    ]


def files_in(parts: Sequence[Part]) -> set[UUID]:
    return {each.attachment_id for part in parts for each in part.grounds if each.attachment_id}


def text_of(turn: Turn) -> str:
    return without_forgotten(turn.content, turn.forgotten)


def _with_files_shown(part: Part) -> Part:
    """Words alone do not tell whether an answer that cites nothing retells a private file."""
    written = [turn for turn in part.turns if turn.mode == Turn.Mode.MODEL]
    sources = Source.objects.filter(answer__in=written).values_list("attachment", "cited")
    if any(cited for _, cited in sources):
        return part
    return replace(part, grounds=part.grounds | {Ground(None, pk) for pk, _ in sources if pk})


def _personal(turns: Sequence[Turn]) -> Iterator[UUID]:
    """The answers that used memory. After one, only those that cite and do not echo it are safe.

    None is after a sensitive fact, which other words may give away, or one that has since gone.
    """
    answers = [turn for turn in turns if turn.role == Turn.Role.ASSISTANT]
    links = drawn_from_elsewhere(UsedMemory.objects.filter(answer__in=answers))
    used = defaultdict(list)
    for pk, fact, is_sensitive, turn in links.values_list(
        "answer", "fact__text", "fact__sensitive", "turn__content"
    ):
        used[pk].append(Erased.said(fact or turn or "", bool(is_sensitive)))
    memories = set[Erased]()
    for answer in answers:
        uses = used[answer.pk] or [_GONE] * answer.used_memory
        memories.update(uses)
        if uses or (memories and answer.mode == Turn.Mode.MODEL and _may_echo(answer, memories)):
            yield answer.pk


def _may_echo(answer: Turn, memories: Collection[Erased]) -> bool:
    passages = "\n".join(answer.sources.filter(cited=True).values_list("text", flat=True))
    own = set(terms_of(without_citations(answer.content))).difference(terms_of(passages))
    return not passages or any(
        memory.is_sensitive or memory.is_echoed_by(own) for memory in memories
    )
