"""A citation in its place: the document's text around the passage, and the sentences relied on."""

from collections.abc import Sequence
from uuid import UUID

from django.urls import reverse
from rest_framework import serializers

from conversations.answering.running import load_answer
from conversations.history.citations import supporting_sentences
from conversations.history.conversations import find_conversation
from conversations.history.sources import find_source, passages_around
from knowledge.library.originals import may_open
from knowledge.models import Document, Passage
from knowledge.search.sentences import split_sentences
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Shape
from ragchat.base.prepared import fetch

api = Section("Turns", "api/v1/conversations/<uuid:conversation_id>/")


class SourceForm(Form):
    number = serializers.IntegerField(min_value=1, default=1)


class PartShape(Shape):
    text: str
    marked: bool


class PassageInPlaceShape(Shape):
    page: int | None
    heading: str
    cited: bool
    parts: list[PartShape]


class SourceInPlaceShape(Shape):
    passages: list[PassageInPlaceShape]
    changed: bool
    """Whether the document no longer has the passage"""
    original: str | None
    """The address of its file, if you may have that"""
    address: str
    """Where the document's source shows it, if anywhere"""


@api.route("GET", "turns/<uuid:turn_id>/source/")
def get_source(
    user: User, conversation_id: UUID, turn_id: UUID, query: SourceForm
) -> SourceInPlaceShape:
    """Read a source in its document."""
    answer = load_answer(find_conversation(user, conversation_id).pk, turn_id)
    source = find_source(answer, query.read()["number"])
    found, around = passages_around(source)
    cited = found or Passage(page=source.page, heading=source.heading, text=source.text)
    marks = supporting_sentences(answer.content, source.number, cited.text, answer.doubts)
    passages = [
        PassageInPlaceShape.of(
            each, cited=each is cited, parts=_parts(each.text, marks if each is cited else [])
        )
        for each in around or [cited]
    ]
    document = fetch(Document, source.document_id)
    if document is None:
        return SourceInPlaceShape(passages=passages, changed=False, original=None, address="")
    original = _original(user, document, found.page if found else None)
    return SourceInPlaceShape(
        passages=passages, changed=found is None, original=original, address=document.address
    )


def _parts(text: str, marks: Sequence[str]) -> list[PartShape]:
    """Pieces rather than offsets, which JavaScript would count differently."""
    pieces, start = [], 0
    for sentence in split_sentences(text) if marks else ():
        at = text.index(sentence, start)
        pieces += [(text[start:at], False), (sentence, sentence in marks)]
        start = at + len(sentence)
    pieces.append((text[start:], False))
    return [PartShape(text=piece, marked=marked) for piece, marked in pieces if piece]


def _original(user: User, document: Document, page: int | None) -> str | None:
    if document.removed or not may_open(user, document):
        return None
    address = reverse("download_document", args=[document.pk])
    return f"{address}#page={page}" if page and document.original else address
