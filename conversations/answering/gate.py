"""Decides whether anything found bears on a question. It is code, as a model cannot be trusted to.

A chat model can still decline for itself, so with one the gate stops only what is plainly
unsupported. A quoted answer has no such second chance, so it needs more support.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from conversations.answering.evidence import Evidence
from conversations.memory.reading.intent import Intent
from conversations.memory.recall.search import Memory
from knowledge.ingestion.passages import labelled
from knowledge.search.ranking import Found, Hit
from knowledge.search.terms import asked_terms
from ragchat.inference.configured import reranker

PASSAGES_JUDGED = 4
# Support is the cross-encoder's logit, plus these for closeness of meaning and for shared words.
_MEANING = 10
_COVERAGE = 2
_UNKNOWN_NAME = -5
_MEANING_OF_A_BARE_FOLLOW_UP = 0.45
_LOWEST_LOGIT = -11.4
_TO_RECALL = -4
_NAMED_DATE = 7  # "what did I ask yesterday?" has nothing else in common with its answer
_PARTICULAR = re.compile(
    r"^\W*(?:is|are|was|were|can|do|does|did|will|has|have)\b(?! you (?:tell|explain|give|help))"
    r"|\bhow (?:much|many|long|often|old)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Bar:
    """The more passages there are, the better the best of them fits any question by chance."""

    for_a_hundred_passages: float  # or fewer
    for_each_tenfold: float
    # Any passage on the subject half answers "what about X?", but not "is it free?" or "how much?".
    for_a_particular_fact: float = 0

    def height(self, evidence: Evidence) -> float:
        tenfolds = math.log10(max(evidence.found.passages_searched / 100, 1))
        height = self.for_a_hundred_passages + self.for_each_tenfold * tenfolds
        return height + self.for_a_particular_fact * bool(_PARTICULAR.search(evidence.question))


TO_QUOTE = Bar(-6.3, 2.5, 5)
TO_ASK_A_MODEL = Bar(-8.1, 1.1)


@dataclass(frozen=True)
class Verdict:
    margin: float  # the documents'
    evidence: Evidence | None  # what a chat model may be given; None if it is not to be asked


def admit(as_asked: Evidence, evidence: Evidence) -> Verdict:
    if evidence.attached.is_asked_about:  # the person has said where the answer is
        return Verdict(math.inf, evidence)
    margin = _margin_for_a_model(as_asked, evidence)
    if margin >= 0 or evidence.intent == Intent.ABOUT_CONVERSATION:
        return Verdict(margin, evidence)
    needs_no_document = evidence.intent != Intent.QUESTION or evidence.own_statements
    if needs_no_document or supported_memories(evidence):
        return Verdict(margin, replace(evidence, found=Found()))
    return Verdict(margin, None)


def _margin_for_a_model(as_asked: Evidence, rewritten: Evidence) -> float:
    """0 or more passes. A rewrite counts only for a question that points back, since it can also
    dress a new topic in the old one's words."""
    best = _lenient_margin(as_asked)
    points_back = as_asked.query.leans and not as_asked.found.unknown_names
    if best < 0 and points_back and rewritten is not as_asked:
        return max(best, _lenient_margin(rewritten))
    return best


def _lenient_margin(evidence: Evidence) -> float:
    """Most questions pass on the search's own figures, at no further cost."""
    hits = evidence.found.hits[:PASSAGES_JUDGED]
    best = best_margin(evidence, dict.fromkeys(hits, _LOWEST_LOGIT), TO_ASK_A_MODEL)
    for hit in hits:
        if best >= 0 or best == -math.inf:
            break
        best = max(best, margin(evidence, hit, judge(evidence, hit), TO_ASK_A_MODEL))
    return best


def best_margin(evidence: Evidence, logits: Mapping[Hit, float], bar: Bar) -> float:
    return max((margin(evidence, *judged, bar) for judged in logits.items()), default=-math.inf)


def supported_memories(evidence: Evidence) -> dict[Memory, float]:
    """The memories that answer the question, not just bear on it, each with its support."""
    support = {}
    for memory in sorted(evidence.recollection.relevant, key=lambda m: -m.score)[:PASSAGES_JUDGED]:
        text = f"{memory.speaker}: {memory.text}".removeprefix(": ")
        logit = float(reranker().score(evidence.question, [text])[0])
        support[memory] = logit + _MEANING * memory.meaning + _COVERAGE * memory.coverage
        support[memory] += _NAMED_DATE * ("date" in memory.why)
    return {memory: value for memory, value in support.items() if value >= _TO_RECALL}


def as_figures(**margins: float) -> dict[str, float | None]:
    return {name: round(m, 2) if math.isfinite(m) else None for name, m in margins.items()}


def judge(evidence: Evidence, hit: Hit) -> float:
    passage = labelled(hit.title, hit.heading, hit.text)
    return float(reranker().score(evidence.query.question, [passage])[0])


def margin(evidence: Evidence, hit: Hit, logit: float, bar: Bar) -> float:
    """How far a passage's support is above the bar."""
    found = evidence.found
    if found.unknown_codes:  # the nearest code's passage would be a confident wrong answer
        return -math.inf
    meaning = hit.meaning
    if evidence.query.is_bare:  # "where is that?" means little by itself
        is_about_it = hit.coverage > 0 or not asked_terms(evidence.query.question)
        meaning = max(meaning, _MEANING_OF_A_BARE_FOLLOW_UP * (1 if is_about_it else 0.6))
    support = logit + _MEANING * meaning + _COVERAGE * hit.coverage
    return support + _UNKNOWN_NAME * found.unknown_names - bar.height(evidence)
