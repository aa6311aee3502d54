"""Checks a written answer against all that its model was given. It calls no model."""

import logging
from collections import Counter

from django.utils import timezone

from conversations.answering.exchange import Draft, Exchange
from conversations.answering.memory_lines import day_of
from conversations.history.checking.doubts import Doubt, Given, doubts_about
from conversations.history.markdown import citations_in
from conversations.models import Turn
from knowledge.search.hits import Hit

logger = logging.getLogger(__name__)


def doubts_of(exchange: Exchange, draft: Draft) -> list[Doubt]:
    if draft.mode != Turn.Mode.MODEL or not draft.text:
        return []
    try:
        doubts = doubts_about(draft.text, given_to(exchange, draft))
        return [each for each in doubts if not _may_be_from_a_picture(draft, each)]
    except Exception:  # the person has read the answer by now, so it must still be stored
        logger.exception("Answer %s could not be checked.", exchange.answer.pk)
        draft.aside = f"{draft.aside} Its figures could not be checked.".strip()
        return []


def _may_be_from_a_picture(draft: Draft, doubt: Doubt) -> bool:
    """A model reads figures there that OCR does not."""
    if not draft.pictures:
        return False
    cited = citations_in(draft.text[doubt[0] : doubt[1]], range(1, len(draft.sources) + 1))
    return not cited or any(draft.sources[n - 1].document_id in draft.pictures for n in cited)


def given_to(exchange: Exchange, draft: Draft) -> Given:
    own = [exchange.question.content, *(memory.text for memory in draft.memories)]
    own += [turn.content for turn in draft.turns if turn.role == Turn.Role.USER]
    rest = [turn.without_doubts for turn in draft.turns if turn.role != Turn.Role.USER]
    rest += [*(turn.tool_results for turn in draft.turns), *draft.results]
    rest += [draft.window.summary, exchange.persona.instructions]
    rest += map(day_of, [timezone.localtime(), *(memory.said_at for memory in draft.memories)])
    shown = Counter(hit.document_id for hit in draft.sources)
    return Given([_as_shown(hit, shown[hit.document_id]) for hit in draft.sources], own, rest)


def _as_shown(hit: Hit, passages: int) -> str:
    days = (day_of(each) for each in (hit.uploaded, hit.verified_at) if each)
    about = [hit.dated, *days, f"page {hit.page}" * bool(hit.page)]
    about.append(f"{passages} passages of {hit.length} passages")
    return "\n".join([f"{hit.filename} {hit.title} {hit.heading}", hit.text, *about])
