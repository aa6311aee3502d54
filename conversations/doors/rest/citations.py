"""A citation in its place: the document's text around the passage, and the sentences relied on."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.urls import reverse
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.answering.running import load_answer
from conversations.doors.shapes import describe_turn
from conversations.history.citations import without_citations
from conversations.history.conversations import find_conversation
from conversations.history.markdown import CITATION
from knowledge.models import Document, Passage
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of
from ragchat.accounts.authentication import caller
from ragchat.base.api import read
from ragchat.base.errors import NotFound

_PASSAGES_EACH_SIDE = 6
_LEAST_SHARED_TERMS = 2
_LEAST_SHARE = 0.3
_CITATIONS = re.compile(rf"(?:{CITATION.pattern}[ ,]*)+")


class SourceForm(serializers.Serializer[Any]):
    number = serializers.IntegerField(min_value=1, default=1)


@api_view(["GET"])
def source_in_place(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    answer = load_answer(find_conversation(caller(request), conversation_id).pk, turn_id)
    number = read(SourceForm, request.query_params.dict())["number"]
    readable = describe_turn(answer)["sources"]
    source = next((each for each in readable if each["number"] == number), None)
    if source is None:
        raise NotFound("This source was deleted, or you may no longer read it.")

    document = Document.objects.filter(pk=source["document_id"]).first()
    cited, passages = _around(document, source) if document else (None, [])
    has_changed = document is not None and cited is None
    if cited is None:
        cited = Passage(page=source["page"], heading=source["heading"], text=source["text"])
    marks = supporting_sentences(answer.content, number, cited.text)
    described = [
        {
            "page": passage.page,
            "heading": passage.heading,
            "cited": passage is cited,
            "parts": _parts(passage.text, marks if passage is cited else []),
        }
        for passage in passages or [cited]
    ]
    original = document and _original(document, None if has_changed else cited.page)
    return Response({"passages": described, "changed": has_changed, "original": original})


def supporting_sentences(answer: str, number: int, passage: str) -> list[str]:
    """For each thing that the answer says on this source's word, the sentence most like it."""
    held = {sentence: set(terms_of(sentence)) for sentence in split_sentences(passage)}
    spread = Counter(term for terms in held.values() for term in terms)
    found = set()
    for claim in _claims(answer, number) if held else ():
        said = set(terms_of(claim))
        weights = {each: sum(1 / spread[t] for t in sorted(said & held[each])) for each in held}
        best = max(weights, key=weights.__getitem__)
        shorter = min(len(said), len(held[best]))
        enough = max(min(_LEAST_SHARED_TERMS, shorter), _LEAST_SHARE * shorter, 1)
        if len(said & held[best]) >= enough:
            found.add(best)
    return [sentence for sentence in held if sentence in found]


def _claims(answer: str, number: int) -> list[str]:
    """What leads up to each citation of it in a paragraph, or failing that the whole answer."""
    leads = []
    for paragraph in answer.split("\n\n"):
        start = 0
        for citations in _CITATIONS.finditer(paragraph):
            if number in map(int, re.findall(r"\d+", citations[0])):
                leads.append(paragraph[start : citations.start()])
            start = citations.end()
    text = "\n".join(lead for lead in leads if len(terms_of(lead)) >= _LEAST_SHARED_TERMS)
    return split_sentences(text or without_citations(answer))


def _around(document: Document, source: dict[str, Any]) -> tuple[Passage | None, list[Passage]]:
    """A document that was replaced or indexed again may still have the very same passage."""
    live = Passage.objects.filter(edition__document=document, edition__live=True)
    live = live.only("position", "page", "heading", "text").order_by("position")
    same = live.filter(text=source["text"])
    cited = (
        live.filter(pk=source["passage"]).first()
        or same.filter(page=source["page"], heading=source["heading"]).first()
        or same.first()
    )
    if cited is None:
        return None, []
    before = live.filter(position__range=(cited.position - _PASSAGES_EACH_SIDE, cited.position - 1))
    after = live.filter(position__gt=cited.position)[:_PASSAGES_EACH_SIDE]
    return cited, [*before, cited, *after]


def _parts(text: str, marks: Sequence[str]) -> list[dict[str, Any]]:
    """Pieces rather than offsets, which JavaScript would count differently."""
    pieces, start = [], 0
    for sentence in split_sentences(text) if marks else ():
        at = text.index(sentence, start)
        pieces += [(text[start:at], False), (sentence, sentence in marks)]
        start = at + len(sentence)
    pieces.append((text[start:], False))
    return [{"text": piece, "marked": marked} for piece, marked in pieces if piece]


def _original(document: Document, page: int | None) -> str:
    """Until a new upload is ready, the file is not the one whose pages these are."""
    address = reverse("api-document-file", args=[document.pk])
    is_same_file = document.status == Document.Status.READY
    return f"{address}#page={page}" if page and is_same_file else address
