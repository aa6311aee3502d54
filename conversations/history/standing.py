"""Who may read an answer, and where it may go, once a document that it rests on has changed.

The page, search, downloads, exports, summaries, recall and prompts all ask `standings`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Count, QuerySet

from conversations.models import Basis, Turn
from knowledge.models import Collection, Document, is_silent
from knowledge.search.hits import Hit
from ragchat.accounts.models import Group, Role, User
from ragchat.base.prepared import prepared
from ragchat.inference.providers import NOTHING, Kept

K = TypeVar("K")

WITHHELD = "*This answer is withheld, because it rests on a document that you cannot read now.*"


class Standing(IntEnum):
    CURRENT = 0
    OUTDATED = 1  # its owner reads it as it was, and no model does
    WITHHELD = 2  # nobody does


class Ground(NamedTuple):
    """A document as it was at one revision, or an attached file. With neither, it is long gone."""

    document_id: UUID | None
    attachment_id: UUID | None = None
    revision: int = 0


Grounds = frozenset[Ground]
NO_GROUNDS: Grounds = frozenset()


def standings(
    reader_id: UUID, grounds: Mapping[K, Grounds], kept: Kept = NOTHING
) -> defaultdict[K, Standing]:
    """Nothing is stored, so when access comes back the answers do. `kept` is for a prompt."""
    wanted = {each.document_id for its in grounds.values() for each in its if each.document_id}
    known = {row[0]: row[1:] for row in _revisions(reader_id, wanted, kept.collections)}

    def judge(ground: Ground) -> Standing:
        if ground.attachment_id:
            return Standing.CURRENT
        if ground.document_id not in known:
            return Standing.WITHHELD
        oldest, newest, has_ended = known[ground.document_id]
        if ground.revision == newest and not has_ended:
            return Standing.CURRENT
        return Standing.OUTDATED if ground.revision >= oldest else Standing.WITHHELD

    judged = {key: max(map(judge, its)) for key, its in grounds.items() if its}
    return defaultdict(lambda: Standing.CURRENT, judged)


@prepared
def _revisions(reader_id: UUID, ids: set[UUID], without: Sequence[UUID]) -> QuerySet[Document, Any]:
    readable = Document.objects.open_to(reader_id).filter(pk__in=ids).outside(without)
    return readable.annotate(is_silent=is_silent()).values_list(
        "pk", "erased_before", "revision", "is_silent"
    )


def standing_of(reader_id: UUID, grounds: Grounds, kept: Kept = NOTHING) -> Standing:
    return standings(reader_id, {None: grounds}, kept)[None]


def grounds_of(answers: Sequence[UUID] | QuerySet[Turn]) -> dict[UUID, Grounds]:
    """Call it before reading their words, or an erasure between the two would leave no trace."""
    found = defaultdict(set)
    for answer, *ground in (_bases.build if isinstance(answers, QuerySet) else _bases)(answers):
        found[answer].add(Ground(*ground))
    return {answer: frozenset(its) for answer, its in found.items()}


@prepared
def _bases(answers: Iterable[UUID | Turn]) -> QuerySet[Basis, Any]:
    rows = Basis.objects.filter(answer__in=answers)
    return rows.values_list("answer", "document", "attachment", "revision")


def ground_of(hit: Hit) -> Ground:
    if hit.attached:
        return Ground(None, hit.document_id)
    return Ground(hit.document_id, None, hit.revision)


def withheld_among(reader_id: UUID, answers: Sequence[UUID] | QuerySet[Turn]) -> set[UUID]:
    judged = standings(reader_id, grounds_of(answers))
    return {pk for pk, standing in judged.items() if standing == Standing.WITHHELD}


def as_their_owner_reads(turns: list[Turn]) -> list[Turn]:
    """For showing one person's turns. They are changed in memory, and are not to be saved."""
    return as_read_by(turns[0].owner_id, turns) if turns else turns


def as_read_by(reader_id: UUID, turns: list[Turn]) -> list[Turn]:
    judged = standings(reader_id, grounds_of([turn.pk for turn in turns]))
    for turn in turns:
        turn.outdated = judged[turn.pk] == Standing.OUTDATED
        if judged[turn.pk] == Standing.WITHHELD:
            turn.withheld, turn.content, turn.has_steps = True, WITHHELD, False
            turn.doubts = []
    return turns


def as_json(grounds: Grounds) -> list[list[str | int | None]]:
    return [[a and str(a), b and str(b), revision] for a, b, revision in grounds]  # type: ignore[list-item]


def from_json(rows: Iterable[tuple[str | None, str | None, int]]) -> Grounds:
    return frozenset(Ground(UUID(a) if a else None, UUID(b) if b else None, n) for a, b, n in rows)


def would_withhold(
    documents: QuerySet[Document], now_in: Collection, groups: Iterable[Group]
) -> dict[str, int]:
    """How many answers, and whose, if only staff and these groups could read those documents."""
    people = User.objects.filter(role=Role.MEMBER).exclude(groups__in=groups)
    if now_in.restricted:
        people = people.filter(groups__in=now_in.groups.all())
    return Basis.objects.filter(document__in=documents, owner__in=people).aggregate(
        answers=Count("answer", distinct=True), people=Count("owner", distinct=True)
    )
