"""Answers by quoting the best passages, each in a paragraph that ends with its number."""

import math
import re
from dataclasses import replace

from django.utils import timezone

from conversations.answering import replies
from conversations.answering.attached import evenly
from conversations.answering.evidence import Evidence
from conversations.answering.excerpts import excerpt_of, opening_of, shown_whole
from conversations.answering.gate import (
    PASSAGES_JUDGED,
    TO_ASK_A_MODEL,
    TO_QUOTE,
    as_figures,
    best_margin,
    judge,
    supported_memories,
)
from conversations.answering.replies import Reply
from conversations.memory.reading.intent import Intent
from conversations.memory.reading.rules import claims_in
from conversations.memory.recall.search import Memory
from conversations.models import Turn
from knowledge.search.ranking import Hit
from knowledge.search.terms import terms_of

_CONFIDENT_MARGIN = 2.5
# A passage's worth is its search score, with these.
_LOGIT = 0.08
_ALREADY_SAID = 0.5
_MOVED_PAST = 1.5
_CLOSE_TO_BEST = 0.3
_CLOSE_FOR_ONE_LINE = 0.55  # one more line costs the reader little
_ONE_LINE = 160
_DOCUMENTS_FIRST = 1.5  # in support: a memory that merely echoes the question must not win
_CLOSE_MEMORY = 3
_MOST_PASSAGES = 3
_OPENINGS = 5
_LONGEST_ANSWER = 1000
_GOES_FURTHER = re.compile(
    r"\d|\b(?:after\w*|later|beyond|otherwise|then|longer|more|over|above)\b", re.IGNORECASE
)


def quote(evidence: Evidence) -> Reply:
    if evidence.attached.overview:
        return _openings(evidence.found.hits)
    if evidence.own_statements:
        return replies.you_said(evidence.own_statements[0])
    if evidence.intent not in (Intent.QUESTION, Intent.ABOUT_SELF):
        return replies.SMALL_TALK[evidence.intent]
    logits = {hit: judge(evidence, hit) for hit in evidence.found.hits[:PASSAGES_JUDGED]}
    best = best_margin(evidence, logits, TO_QUOTE)
    if memories := _better_than_documents(evidence, best):
        return replies.from_memory(memories)
    if best >= 0:
        reply = _quotation(evidence, logits)
    elif evidence.intent == Intent.QUESTION:
        reply = replies.decline(evidence)
    elif claims_in(evidence.question, timezone.now()):  # nobody expected that in the documents
        return replies.TOLD_OF_SELF
    else:
        return replies.SMALL_TALK[evidence.intent]
    lenient = best_margin(evidence, logits, TO_ASK_A_MODEL)
    return replace(reply, gate=as_figures(to_quote=best, to_ask_a_model=lenient))


def _openings(passages: tuple[Hit, ...]) -> Reply:
    hits = tuple(evenly(passages, _OPENINGS))
    text = "\n\n".join(f"{opening_of(hit)} [{number}]" for number, hit in enumerate(hits, 1))
    return Reply(text, Turn.Mode.QUOTED, hits, notice=replies.EXTRACTS)


def _better_than_documents(evidence: Evidence, margin: float) -> list[Memory]:
    support = supported_memories(evidence) if evidence.intent == Intent.QUESTION else {}
    best = max(support.values(), default=-math.inf)
    if margin >= 0 and best < margin + TO_QUOTE.height(evidence) + _DOCUMENTS_FIRST:
        return []
    close = [memory for memory in support if support[memory] > best - _CLOSE_MEMORY]
    return sorted(close, key=support.__getitem__, reverse=True)[:_MOST_PASSAGES]


def _quotation(evidence: Evidence, logits: dict[Hit, float]) -> Reply:
    quoted: dict[str, Hit] = {}
    for hit in _best_passages(evidence, logits):
        excerpt = excerpt_of(hit, evidence.query.question)
        if not quoted or sum(map(len, [*quoted, excerpt])) <= _LONGEST_ANSWER:
            quoted.setdefault(excerpt, hit)
    text = "\n\n".join(f"{excerpt} [{number}]" for number, excerpt in enumerate(quoted, 1))
    support = best_margin(evidence, {hit: logits[hit] for hit in quoted.values()}, TO_QUOTE)
    notice = "" if support >= _CONFIDENT_MARGIN else replies.CLOSEST_MATCH
    return Reply(text, Turn.Mode.QUOTED, tuple(quoted.values()), notice=notice)


def _best_passages(evidence: Evidence, logits: dict[Hit, float]) -> list[Hit]:
    stale = {hit: _staleness(evidence, hit) for hit in logits}
    worth = {hit: hit.score + _LOGIT * logit - stale[hit] for hit, logit in logits.items()}
    first, *others = sorted(worth, key=worth.__getitem__, reverse=True)

    def adds_something(hit: Hit) -> bool:
        closeness = _CLOSE_FOR_ONE_LINE if len(hit.text) < _ONE_LINE else _CLOSE_TO_BEST
        return worth[first] - worth[hit] < closeness and stale[hit] <= stale[first]

    return [first, *filter(adds_something, others)][:_MOST_PASSAGES]


def _staleness(evidence: Evidence, hit: Hit) -> float:
    """Whoever asks a new question is after something new, and a one-liner has no more to give."""
    shown = shown_whole(hit)
    if evidence.query.moved_past:
        _, limit, rest = shown.partition(evidence.query.moved_past)
        return _MOVED_PAST if limit and not _GOES_FURTHER.search(rest) else 0
    if len(hit.text) >= _ONE_LINE:
        return 0
    asked, recent = set(terms_of(evidence.question)), evidence.window[-8:]
    if any(asked == set(terms_of(turn.content[:500])) for turn in recent if turn.role == "user"):
        return 0
    said = any(shown in turn.content for turn in recent if turn.role == "assistant")
    return _ALREADY_SAID if said else 0
