"""The sources of answers, as far as their owner may still read them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce

from conversations.models import Source, Turn
from knowledge.library.documents import live_passages
from knowledge.models import Document, Passage
from ragchat.base.errors import NotFound
from ragchat.base.prepared import prepared

_PASSAGES_EACH_SIDE = 6


class ShownSource(NamedTuple):
    """A `Source`, with what is shown of its document."""

    number: int
    cited: bool
    document_id: UUID | None
    attachment_id: UUID | None
    passage_id: int | None
    page: int | None
    heading: str
    text: str
    address: str
    verified_at: datetime | None  # only while the verified answer reads as it did then
    filename: str


def readable_sources(turns: Sequence[Turn]) -> dict[UUID, list[ShownSource]]:
    """Access may have ended since an answer was given, and its sources are then left out."""
    answers = {turn.pk: turn for turn in turns if not turn.withheld}
    sources = defaultdict(list)
    rows = _readable(turns[0].owner_id, answers) if answers else []
    for answer, *row, document_name, file_name in rows:
        source = ShownSource._make([*row, document_name or file_name])
        if source.cited or not answers[answer].declined:
            sources[answer].append(source)
    return sources


@prepared
def _readable(owner_id: UUID, answers: Collection[UUID]) -> QuerySet[Source, Any]:
    is_open = Exists(Document.objects.open_to(owner_id).filter(pk=OuterRef("document")))
    is_same = Q(document__revision=F("revision"))
    return Source.objects.filter(Q(document=None) | is_open, answer__in=answers).values_list(
        *("answer", "number", "cited", "document", "attachment", "passage", "page", "heading"),
        "text",
        Coalesce("document__address", Value(""), output_field=TextField()),
        Case(When(is_same, then="document__verified__verified_at")),
        *("document__filename", "attachment__filename"),
    )


def find_source(answer: Turn, number: int) -> ShownSource:
    for source in readable_sources([answer])[answer.pk]:
        if source.number == number:
            return source
    raise NotFound("This source was deleted, or you may no longer read it.")


def passages_around(source: ShownSource) -> tuple[Passage | None, list[Passage]]:
    """A document that was replaced or indexed again may still have the very same passage."""
    if source.document_id is None:
        return None, []
    live = live_passages(source.document_id)
    same = live.filter(text=source.text)
    cited = (
        live.filter(pk=source.passage_id or 0).first()
        or same.filter(page=source.page, heading=source.heading).first()
        or same.first()
    )
    if cited is None:
        return None, []
    before = live.filter(position__range=(cited.position - _PASSAGES_EACH_SIDE, cited.position - 1))
    after = live.filter(position__gt=cited.position)[:_PASSAGES_EACH_SIDE]
    return cited, [*before, cited, *after]
