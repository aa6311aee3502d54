"""Hybrid search: the index proposes passages by words and by meaning, and they are scored here.

docs/search.md explains the score, and docs/benchmarks.md what its constants were chosen on.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from knowledge.models import VerifiedAnswer
from knowledge.search.candidates import Candidate, find_candidates
from knowledge.search.hits import Hit
from knowledge.search.newest import newest_first
from knowledge.search.query import Query
from knowledge.search.scope import EVERYTHING, Scope, documents_within, readable
from knowledge.search.spelling import corrected
from knowledge.search.terms import codes_in, is_code, names_in, parts_of, terms_of
from knowledge.search.verified import verified_first
from knowledge.search.words import WordStatistics
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import Embedder, EmbedderUnavailable
from ragchat.inference.encoder import Floats

# Weights, where the question's own closeness in meaning counts 1.
_WORDS = 0.85
_CODE = 2.0  # times the weight of an ordinary word
_RARE_CODE = 1.0  # to an embedder, ERR-4012 and ERR-4021 mean the same
_KNOWN = 0.6
_RARE = 10  # passages
_MEANING_IN_CONTEXT = 2.0
_HISTORY_WORDS = 0.35
_LIKE_THE_BEST = 0.4
_BEST_FEW = 5
_SPREAD = 0.2  # how far behind the best a passage may be and still count
_MEANING_FROM_WORDS = 0.6


@dataclass(frozen=True)
class Found:
    hits: tuple[Hit, ...] = ()
    passages_searched: int = 0
    # For the question without its history, and for each of its parts.
    alone: Mapping[str, tuple[Hit, ...]] = field(default_factory=dict)
    unknown: frozenset[str] = frozenset()  # its names and codes that no passage found holds


def search(
    user: User, query: Query, k: int, scope: Scope = EVERYTHING, beside: Sequence[Candidate] = ()
) -> Found:
    """`beside` are passages from outside the index. Every one of them is scored."""
    model = embedder()
    asked = list(dict.fromkeys(corrected(t, model, beside) for t in [query.question, *query.parts]))
    in_context = [f"{asked[0][:400]} {query.context}"] if query.context else []
    vectors = _start_embedding(model, [*asked, *in_context])
    terms = [terms_of(text) for text in asked]
    known = [set(name) for name in map(terms_of, query.known) if name]
    every_term = [*chain(*terms), *chain(*known), *query.history_terms]
    words = WordStatistics.of(every_term)
    term_sets = [*terms, *([[*terms[0], *query.history_terms]] if query.history_terms else [])]
    rarest = [*map(words.rarest, term_sets), *(words.rarest([*terms[0], *name]) for name in known)]
    found = find_candidates(vectors, rarest, model, documents_within(user, scope), k)
    if _a_verified_answer():  # they are few, and would be crowded out
        verified = readable(user, scope).filter(verified__isnull=False)
        more = find_candidates(vectors, rarest, model, verified, 0)
        found = list({each.hit.passage_id: each for each in (*found, *more)}.values())
    found += beside
    if known:
        found = [_favoured(each, known) for each in found]
    words = words.including(every_term, [each.terms for each in beside])
    if not found:
        return Found(passages_searched=words.passages)

    targets = list(vectors()) or [None] * len(asked + in_context)
    rankings = [_Ranking(found, words, model, *each) for each in zip(terms, targets, strict=False)]
    alone = {text: each.best(k) for text, each in zip(asked, rankings, strict=True)}
    hits = alone[asked[0]]
    if in_context:
        hits = rankings[0].best_in_context(k, targets[-1], query.history_terms)
    unknown = frozenset().union(*(_unknown_in(text, found) for text in asked))
    return Found(hits, max(words.passages, 1), alone, unknown)


@prepared
def _a_verified_answer() -> QuerySet[VerifiedAnswer, UUID]:
    return VerifiedAnswer.objects.values_list("pk", flat=True)[:1]


class _Ranking:
    """How well each passage answers one question."""

    def __init__(
        self,
        found: Sequence[Candidate],
        words: WordStatistics,
        model: Embedder,
        terms: Sequence[str],
        vector: Floats | None,
    ) -> None:
        self._found, self._words, self._terms = found, words, terms
        self._counts = [candidate.terms for candidate in found]
        matched = _word_scores(words, terms, self._counts)
        self._meanings = _Meanings(found, model, unknown=_MEANING_FROM_WORDS * matched)
        self._meaning = self._meanings.closeness(vector)
        rare = _holding_rare(list(filter(is_code, terms)), words, self._counts)
        self._own = self._meaning + _WORDS * matched + _RARE_CODE * rare
        self._own += [each.head_start for each in found]

    def best(self, k: int) -> tuple[Hit, ...]:
        return self._best(k, self._own + _MEANING_IN_CONTEXT * self._meaning, self._meaning)

    def best_in_context(
        self, k: int, vector: Floats | None, history_terms: Mapping[str, float]
    ) -> tuple[Hit, ...]:
        history = self._words.bm25(history_terms, self._counts)
        history /= history.max() or 1
        in_context = self._meanings.closeness(vector)
        context = _MEANING_IN_CONTEXT * in_context + _HISTORY_WORDS * history
        reliance = _reliance_on_history(float(self._meaning.max()))
        by_itself = _MEANING_IN_CONTEXT * self._meaning
        return self._best(
            k, self._own + reliance * context + (1 - reliance) * by_itself, in_context
        )

    def _best(self, k: int, scores: Floats, in_context: Floats) -> tuple[Hit, ...]:
        scores += _LIKE_THE_BEST * self._meanings.closeness(self._meanings.centre_of_best(scores))
        newest_first(self._found, self._terms, self._meaning, self._meanings.closeness, scores)
        fits = verified_first(
            self._found, self._meaning, in_context, self._meanings.closeness, scores
        )
        best = np.argsort(-scores, kind="stable")[:k].tolist()
        covered = self._words.coverage(self._terms, (self._counts[i] for i in best))
        return tuple(
            replace(
                self._found[i].hit,
                score=float(scores[i]),
                meaning=float(self._meaning[i]),
                coverage=coverage,
                fits=i == fits,
            )
            for i, coverage in zip(best, covered, strict=True)
        )


def _favoured(candidate: Candidate, names: Sequence[set[str]]) -> Candidate:
    has_one = any(name <= candidate.terms.keys() for name in names)
    return replace(candidate, head_start=candidate.head_start + _KNOWN * has_one)


def _start_embedding(model: Embedder, texts: Sequence[str]) -> Callable[[], Floats]:
    try:
        return model.start_embedding_queries(texts)
    except EmbedderUnavailable:
        return lambda: np.empty((0, 0), np.float32)


def _unknown_in(question: str, found: Sequence[Candidate]) -> frozenset[str]:
    """TR-900 is known if TR-900-EU is: a passage has all its parts."""
    return frozenset(
        term
        for term in [*names_in(question), *codes_in(question)]
        if not any(term in each.terms or set(parts_of(term)) <= each.terms.keys() for each in found)
    )


def _holding_rare(
    codes: Sequence[str], words: WordStatistics, counts: Sequence[Counter[str]]
) -> Floats:
    rare = {code for code in codes if words.holders.get(code, 0) <= _RARE}
    return np.array([len(rare & held.keys()) / (len(rare) or 1) for held in counts], np.float32)


def _word_scores(
    words: WordStatistics, terms: Sequence[str], counts: Sequence[Counter[str]]
) -> Floats:
    """Scaled between the best match found and a full match, so a poor best is not rated highly."""
    weights = {term: _CODE if is_code(term) else 1.0 for term in terms}
    scores = words.bm25(weights, counts)
    full_match = sum(map(words.rarity, weights))
    return scores / (float(np.sqrt(scores.max() * full_match)) or 1)


class _Meanings:
    """A passage without a vector from this model, or a question without one, gets `unknown`."""

    def __init__(self, found: Sequence[Candidate], model: Embedder, unknown: Floats) -> None:
        self._model, self._unknown = model, unknown
        self._rows = [i for i, each in enumerate(found) if each.vector is not None]
        self._vectors = np.array([found[i].vector for i in self._rows], np.float32)

    def closeness(self, target: Floats | None) -> Floats:
        closeness = self._unknown.copy()
        if self._rows and target is not None:
            closeness[self._rows] = self._model.relatedness(self._vectors @ target)
        return closeness

    def centre_of_best(self, scores: Floats) -> Floats | None:
        """Passages that answer one question resemble each other, even in words it did not use."""
        if not self._rows:
            return None
        scores = scores[self._rows]
        best = np.argsort(-scores)[:_BEST_FEW]
        centre: Floats = np.exp((scores[best] - scores.max()) / _SPREAD) @ self._vectors[best]
        return centre / (float(np.linalg.norm(centre)) or 1)


def _reliance_on_history(best_meaning: float) -> float:
    """A question that finds a close passage by itself needs less help, and may be a new topic."""
    return float(np.interp(best_meaning, [0.3, 0.7], [1, 0.7]))
