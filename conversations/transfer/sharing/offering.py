"""What of a conversation its owner may share, and why the rest is left out.

A question goes or stays with its answer, since it tells what the answer is about.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from django.db.models import Q

from conversations.governance.erasure.repeats import Erased
from conversations.history.citations import without_citations
from conversations.history.standing import NO_GROUNDS, Grounds, grounds_of, standings
from conversations.history.tree import branch_ids
from conversations.memory.models import UsedMemory
from conversations.models import Conversation, Source, Turn, without_forgotten
from knowledge.search.terms import terms_of
from ragchat.base.errors import TooLarge

MAX_TURNS = 1000


class Reason(StrEnum):
    UNFINISHED = "its answer is not finished"
    MEMORY = "it draws on your memory, or may repeat an answer that did"
    DOCUMENT = "it rests on a document that has changed, or that you cannot read now"
    FILE = "it rests on a file that is not included"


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
    personal = set(_personal([turn for part in parts for turn in part.turns]))
    lapsed = standings(conversation.owner_id, dict(enumerate(part.grounds for part in parts)))

    def reason(place: int, part: Part) -> Reason | None:
        if any(turn.status == Turn.Status.STREAMING or not turn.content for turn in part.turns):
            return Reason.UNFINISHED
        if any(turn.pk in personal or not text_of(turn) for turn in part.turns):
            return Reason.MEMORY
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


def _personal(turns: Sequence[Turn]) -> Iterator[UUID]:
    """The answers that used memory. After one, only those that cite and do not echo it are safe.

    After a sensitive fact none is, since other words may give it away.
    """
    answers = [turn for turn in turns if turn.role == Turn.Role.ASSISTANT]
    links = UsedMemory.objects.filter(Q(used=True) | Q(fact__sensitive=True), answer__in=answers)
    used = defaultdict(list)
    for pk, fact, is_sensitive, turn, said_in in links.values_list(
        "answer", "fact__text", "fact__sensitive", "turn__content", "turn__conversation"
    ):
        if said_in != answers[0].conversation_id:
            used[pk].append(Erased.said(fact or turn or "", bool(is_sensitive)))
    citing = set(
        Source.objects.filter(answer__in=answers, cited=True).values_list("answer", flat=True)
    )
    memories, has_begun = set[Erased](), False
    for answer in answers:
        memories.update(used[answer.pk])
        uses = answer.used_memory or bool(used[answer.pk])
        has_begun |= uses
        may_repeat = has_begun and answer.mode == Turn.Mode.MODEL
        if uses or (may_repeat and (answer.pk not in citing or _echoes(answer, memories))):
            yield answer.pk


def _echoes(answer: Turn, memories: Collection[Erased]) -> bool:
    passages = "\n".join(answer.sources.filter(cited=True).values_list("text", flat=True))
    own = set(terms_of(without_citations(answer.content))).difference(terms_of(passages))
    return any(memory.is_sensitive or memory.is_echoed_by(own) for memory in memories)
