"""Decides whether anything found bears on a question, where no capable model is there to.

A small model can still decline for itself, so with one the gate stops only what is plainly
unsupported. A quoted answer has no such second chance, so it needs more support.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from conversations.answering.evidence import Evidence
from conversations.memory.recall.search import Memory
from knowledge.ingestion.passages import labelled
from knowledge.search.hits import Hit
from knowledge.search.terms import is_code, parts_of, terms_of
from ragchat.inference.configured import ENGLISH, embedder_name, reranker

PASSAGES_JUDGED = 4
# Support is the cross-encoder's logit, plus these for closeness of meaning and for shared words.
_MEANING = 10
_COVERAGE = 2
_COVERAGE_IF_FOREIGN = 14  # in place of the logit
_UNKNOWN_NAME = -5
_MEANING_OF_A_BARE_FOLLOW_UP = 0.45
_LOWEST_LOGIT = -11.4
_TO_RECALL = -4
_NAMED_DATE = 7  # "what did I ask yesterday?" has nothing else in common with its answer
_CLAUSE_END = re.compile(r"[.,;:!?]\s")


@dataclass(frozen=True)
class Bar:
    """The more passages there are, the better the best of them fits any question by chance."""

    for_a_hundred_passages: float  # or fewer
    for_each_tenfold: float

    def height(self, evidence: Evidence) -> float:
        tenfolds = math.log10(max(evidence.found.passages_searched / 100, 1))
        return self.for_a_hundred_passages + self.for_each_tenfold * tenfolds


TO_QUOTE = Bar(-9, 2.5)
TO_ASK_A_MODEL = Bar(-9, 1.1)


class Gate:
    """For one question. The cross-encoder is slow, so it is asked only what is needed, and once."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.logit = cache(_judge)

    def margin(self, bar: Bar, *, until_passed: bool = False) -> float:
        """How far the best support is above the bar, so that 0 or more passes."""
        height, best = bar.height(self._evidence), -math.inf
        readings = list(self._readings())
        if until_passed:  # most questions pass on the search's own figures
            best = max((_LOWEST_LOGIT + rest for _, _, rest in readings), default=best)
        for asked, hit, rest in readings:
            if not (until_passed and best >= height):
                best = max(best, self.logit(asked, hit) + rest)
        return best - height

    def _readings(self) -> Iterator[tuple[str, Hit, float]]:
        """What may be asked, a passage that may answer it, and its support beside the logit."""
        found = self._evidence.found
        # A rewrite can drop a name that no document has, or dress it in the last topic's words.
        start = int(self._evidence.is_rewritten and bool(found.unknown))
        for number, (asked, alone) in enumerate(list(found.alone.items())[start:]):
            hits = alone[:2] if number else [*found.hits[:PASSAGES_JUDGED], *alone[:1]]
            for hit in hits:
                rest = _MEANING * self._meaning(asked, hit) + _COVERAGE * hit.coverage
                unknown = found.unknown.intersection(terms_of(asked))
                if not _has_a_namesake(unknown, hit):
                    yield asked, hit, rest + _UNKNOWN_NAME * bool(unknown)
                if unknown and (clause := _without_aside(asked, unknown)):
                    yield clause, hit, rest

    def _meaning(self, asked: str, hit: Hit) -> float:
        """A follow-up such as "where is that?" means little by itself."""
        if embedder_name() == ENGLISH and _is_foreign(asked, hit):
            return 0
        terms = set(terms_of(asked))
        if len(terms) > 1 or not self._evidence.query.context:
            return hit.meaning
        is_about_it = hit.coverage > 0 or not terms
        return max(hit.meaning, _MEANING_OF_A_BARE_FOLLOW_UP * (1 if is_about_it else 0.6))


def _judge(asked: str, hit: Hit) -> float:
    if _is_foreign(asked, hit):
        return _LOWEST_LOGIT + _COVERAGE_IF_FOREIGN * hit.coverage
    title = hit.title or PurePosixPath(hit.filename).stem
    return float(reranker().score(asked, [labelled(title, hit.heading, hit.text)])[0])


def _is_foreign(asked: str, hit: Hit) -> bool:
    return not (reranker().can_read(asked) or reranker().can_read(hit.text))


def _has_a_namesake(unknown: frozenset[str], hit: Hit) -> bool:
    """The passage on ERR-4012 would be a confident wrong answer about ERR-4210."""
    held = {parts_of(term)[0] for term in terms_of(f"{hit.heading} {hit.text}") if is_code(term)}
    return any(is_code(term) and parts_of(term)[0] in held for term in unknown)


def _without_aside(asked: str, unknown: frozenset[str]) -> str:
    """Someone's own order number or town may stand in another clause, or before the question."""
    kept: list[str] = []
    for clause in _CLAUSE_END.split(asked):
        words = clause.split()
        last = max((i for i, w in enumerate(words) if unknown & set(terms_of(w))), default=-1)
        kept += words[last + 1 :]
    return " ".join(kept) if len(kept) > 3 else ""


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
