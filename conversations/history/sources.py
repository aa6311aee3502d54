"""The sources of answers, as far as their owner may still read them."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from conversations.models import Source, Turn
from knowledge.library.documents import live_passages
from knowledge.models import Document, Passage
from ragchat.base.errors import NotFound

_PASSAGES_EACH_SIDE = 6


def readable_sources(turns: Sequence[Turn]) -> dict[UUID, list[Source]]:
    """Access may have ended since an answer was given, and its sources are then left out."""
    answers = [turn.pk for turn in turns if not turn.withheld]
    declined = [turn.pk for turn in turns if turn.declined]
    used = Source.objects.filter(answer__in=answers).select_related(
        "document__verified", "attachment"
    )
    used = used.exclude(answer__in=declined, cited=False)
    documents = Document.objects.filter(
        pk__in={each.document_id for each in used if each.document_id}
    )
    readable = set(
        documents.open_to(turns[0].owner_id).values_list("pk", flat=True) if used else ()
    )
    sources = defaultdict(list)
    for source in used:
        if source.attachment_id or source.document_id in readable:
            sources[source.answer_id].append(source)
    return sources


def find_source(answer: Turn, number: int) -> Source:
    for source in readable_sources([answer])[answer.pk]:
        if source.number == number:
            return source
    raise NotFound("This source was deleted, or you may no longer read it.")


def passages_around(source: Source) -> tuple[Passage | None, list[Passage]]:
    """A document that was replaced or indexed again may still have the very same passage."""
    if source.document is None:
        return None, []
    live = live_passages(source.document)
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
