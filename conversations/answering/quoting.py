"""Answers without a chat model: up to three excerpts, the best first."""

import math
from contextlib import suppress
from dataclasses import replace

from django.utils import timezone

from conversations.answering import replies
from conversations.answering.browsing import about_the_files, extracts, passages_asked_for
from conversations.answering.evidence import Evidence
from conversations.answering.excerpts import excerpt_of, opening_of, under_its_name
from conversations.answering.gate import (
    TO_ASK_A_MODEL,
    TO_QUOTE,
    Gate,
    as_figures,
    supported_memories,
)
from conversations.answering.purposes import Purpose
from conversations.answering.replies import Reply
from conversations.answering.said_earlier import statement_asked_about
from conversations.answering.verified import sole_answer, without_guesses
from conversations.answering.widening import continuation, in_turn, left_out_of
from conversations.memory.reading.rules import read_by_rules
from conversations.memory.reading.statements import only_tells
from conversations.memory.recall.search import Memory
from conversations.models import Turn
from knowledge.search.hits import Hit
from knowledge.search.terms import terms_of
from ragchat.inference.embedder import EmbedderUnavailable

_CONFIDENT_MARGIN = 4.5
_LOGIT = 0.08  # a passage's worth is its search score, and this much of the cross-encoder's
_MEANS_LITTLE = 0.35
_SPENT = 0.6
_CLOSE_TO_BEST = 1.2
_FAR_WORSE = 7  # in logits
_JUDGED = 8
_LENGTH = 1040  # characters in all
_SHARES = (5, 3, 2)  # of each excerpt in turn; what one leaves goes to the next
_DOCUMENTS_FIRST = 1.5  # in support: a memory that merely echoes the question must not win
_CLOSE_MEMORY = 3
_MAY_CHANGE_IT = 0.2
_OF_PROGRESS = 4  # turns


def quote(evidence: Evidence) -> Reply:
    evidence = without_guesses(evidence)
    if passages := passages_asked_for(evidence):
        return extracts(passages)
    if reply := about_the_files(evidence):
        return reply
    if progress := evidence.progress_asked_for:
        return replies.from_memory(progress[:_OF_PROGRESS])
    if evidence.purpose != Purpose.SEARCH:
        is_polite = evidence.purpose in (Purpose.GREETING, Purpose.THANKS)
        memories = [] if is_polite else _better_than_documents(evidence, -math.inf)
        return replies.from_memory(memories) if memories else replies.SMALL_TALK[evidence.purpose]
    if statement := statement_asked_about(evidence):
        return replies.you_said(statement)
    if not (terms_of(evidence.question) or evidence.query.context):
        return replies.ASK_BACK
    gate = Gate(evidence)
    margin, is_told = gate.margin(TO_QUOTE), only_tells(evidence.question)
    if memories := [] if is_told else _better_than_documents(evidence, margin):
        return replies.from_memory(memories)
    if verified := sole_answer(evidence):
        return _in_full(verified)
    if margin >= 0:
        reply = _quotation(evidence, gate, margin)
    elif evidence.named:
        return extracts([hit for each in evidence.named for hit in evidence.shelf.whole(each)])
    elif is_told:  # nobody expected that in the documents
        return _acknowledgement(evidence.question)
    else:
        reply = replies.decline(evidence)
    lenient = gate.margin(TO_ASK_A_MODEL)
    return replace(reply, gate=as_figures(to_quote=margin, to_ask_a_model=lenient))


def _in_full(verified: list[Hit]) -> Reply:
    """Alone, since the documents may say what it was written to correct."""
    parts = (under_its_name(h, opening_of(h, len(h.text)), n) for n, h in enumerate(verified, 1))
    return Reply("\n\n".join(parts), Turn.Mode.QUOTED, tuple(verified))


def _acknowledgement(message: str) -> Reply:
    with suppress(EmbedderUnavailable):
        if read_by_rules(message, timezone.now()).claims:
            return replies.NOTED
    return replies.I_SEE


def _better_than_documents(evidence: Evidence, margin: float) -> list[Memory]:
    support = supported_memories(evidence)
    best = max(support.values(), default=-math.inf)
    if margin >= 0 and best < margin + TO_QUOTE.height(evidence) + _DOCUMENTS_FIRST:
        return []
    close = [memory for memory in support if support[memory] > best - _CLOSE_MEMORY]
    close = sorted(close, key=support.__getitem__, reverse=True)[: len(_SHARES)]
    # No rule can tell whether a later statement changes one of these, so it is quoted too.
    later = [
        memory
        for memory in evidence.recollection.relevant
        if close and memory.said_at > close[0].said_at and memory not in close
        if memory.meaning >= _MAY_CHANGE_IT or "neighbour" in memory.why
    ]
    return [*close, *later[:2]]


def _quotation(evidence: Evidence, gate: Gate, margin: float) -> Reply:
    asked = _best_passages(evidence, gate)
    first, *others = asked
    rest = continuation(evidence, [first])
    # What goes on from the first is one excerpt with it, however many sources that takes.
    hits = in_turn([first, *rest, *others])[: max(len(_SHARES), 1 + len(rest))]
    shares = [*_SHARES, *_SHARES[-1:] * len(rest)][: len(hits)]
    paragraphs, left = [], _LENGTH
    for place, hit in enumerate(hits):
        length = left * shares[place] // sum(shares[place:])
        text = opening_of(hit, length) if hit in rest else excerpt_of(hit, asked[hit], length)
        paragraphs.append(under_its_name(hit, text, place + 1))
        left = max(left - len(text), 0)
    notice = replies.CLOSEST_MATCH if margin < _CONFIDENT_MARGIN else left_out_of(evidence, hits)
    steered = tuple(
        fact
        for fact in evidence.recollection.steering
        if any(
            n in evidence.query.known and n in f"{first.heading} {first.text}" for n in fact.names
        )
    )
    text = "\n\n".join(paragraphs)
    return Reply(text, Turn.Mode.QUOTED, tuple(hits), memories=steered, notice=notice)


def _best_passages(evidence: Evidence, gate: Gate) -> dict[Hit, str]:
    """Each with what it answers. Of several questions, each gets its own best passage first."""
    _, *parts = evidence.found.alone.items()
    asked = {hits[0]: part for part, hits in parts if part.endswith(("?", "？"))}
    asked = asked if len(asked) > 1 else {}
    taken, question = {hit.passage_id for hit in asked}, _with_its_subject(evidence)
    ranked = _worth_quoting(evidence, gate, question)
    return asked | {hit: question for hit in ranked if hit.passage_id not in taken}


def _with_its_subject(evidence: Evidence) -> str:
    """A follow-up as bare as "who uses it?" is read together with the question before."""
    question, hits = next(iter(evidence.found.alone.items()))
    earlier = [turn.content for turn in evidence.window.turns if turn.role == Turn.Role.USER]
    is_bare = len(terms_of(question)) < 2 and max(hit.meaning for hit in hits) < _MEANS_LITTLE
    return f"{earlier[-1][-200:]} {question}" if earlier and is_bare else question


def _worth_quoting(evidence: Evidence, gate: Gate, question: str) -> list[Hit]:
    named = {opening.document_id for opening in evidence.named}
    in_named = [hit for hit in evidence.found.hits if hit.document_id in named]
    hits = (in_named or evidence.found.hits)[:_JUDGED]
    logits = {hit: gate.logit(question, hit) for hit in hits}
    for hit in hits:  # the cross-encoder knows nothing of dates
        if "" < hit.dated < hits[0].dated:
            logits[hit] = min(logits[hit], logits[hits[0]])
    answering = [hit for hit in hits if logits[hit] > max(logits.values()) - _FAR_WORSE]
    spent = _spent_among(answering, evidence)
    worth = {hit: hit.score + _LOGIT * logits[hit] - _SPENT * (hit in spent) for hit in answering}
    close = [hit for hit in worth if worth[hit] > max(worth.values()) - _CLOSE_TO_BEST]
    return sorted(close, key=worth.__getitem__, reverse=True)


def _spent_among(hits: list[Hit], evidence: Evidence) -> list[Hit]:
    """Those that an earlier answer led with, whole. History favours them, but they have no more."""
    answers = (turn.content for turn in evidence.window.turns if turn.mode == Turn.Mode.QUOTED)
    leads = [set(terms_of(answer.partition("\n\n")[0])) for answer in answers]
    return [hit for hit in hits if any(map(set(terms_of(hit.text)).issubset, leads))]
