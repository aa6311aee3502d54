"""Hybrid search: the index proposes passages by words and by meaning, and they are scored here.

docs/search.md explains the score, and docs/benchmarks.md what its constants were chosen on.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from knowledge.search.candidates import Candidate, find_candidates
from knowledge.search.query import Query
from knowledge.search.scope import EVERYTHING, Scope, documents_within
from knowledge.search.terms import asked_terms, codes_in, is_code, names_in
from knowledge.search.words import WordStatistics
from ragchat.accounts.models import User
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import Embedder, EmbedderUnavailable
from ragchat.inference.encoder import Floats

# Weights, where the question's own closeness in meaning counts 1.
_WORDS = 0.7
_CODE = 2.0  # times the weight of an ordinary word
_RARE_CODE = 1.0  # to an embedder, ERR-4012 and ERR-4021 mean the same
_RARE = 10  # passages
_MEANING_IN_CONTEXT = 2.0
_HISTORY_WORDS = 0.35
_LIKE_THE_BEST = 0.8
_BEST_FEW = 5
_SPREAD = 0.2  # how far behind the best a passage may be and still count
_MEANING_FROM_WORDS = 0.6


@dataclass(frozen=True)
class Hit:
    passage_id: int
    document_id: UUID
    filename: str
    title: str
    page: int | None
    heading: str
    text: str
    score: float
    meaning: float  # closeness to the question alone: 0 is unrelated, and 1 the same
    coverage: float  # the share of the question's words that it holds, by their rarity
    attached: bool = False
    revision: int = 0  # its document's


@dataclass(frozen=True)
class Found:
    hits: tuple[Hit, ...] = ()
    passages_searched: int = 0
    # Whether the question names something, or gives a code, that none of the passages found holds.
    unknown_names: bool = False
    unknown_codes: bool = False


def search(
    user: User, query: Query, k: int, scope: Scope = EVERYTHING, beside: Sequence[Candidate] = ()
) -> Found:
    """`beside` are passages from outside the index. Every one of them is scored."""
    model, terms = embedder(), asked_terms(query.question)
    vectors = _start_embedding(model, [query.question, *filter(None, [query.in_context])])
    words = WordStatistics.of([*terms, *query.history_terms])
    term_sets = [words.rarest(terms)]
    if query.history_terms:
        term_sets.append(words.rarest([*terms, *query.history_terms]))
    found = find_candidates(vectors, term_sets, model, documents_within(user, scope), k)
    found += beside
    words = words.including([*terms, *query.history_terms], [each.terms for each in beside])
    if not found:
        return Found(passages_searched=words.passages)

    asked, counts = vectors(), [candidate.terms for candidate in found]
    matched = _word_scores(words, terms, counts)
    meanings = _Meanings(found, model, unknown=_MEANING_FROM_WORDS * matched)
    meaning = meanings.closeness(asked[0] if len(asked) else None)
    codes = codes_in(query.question)
    scores = meaning + _WORDS * matched + _RARE_CODE * _holding_rare(codes, words, counts)
    reliance = _reliance_on_history(float(meaning.max())) if query.in_context else 0
    scores += (1 - reliance) * _MEANING_IN_CONTEXT * meaning
    if query.in_context:
        in_context = meanings.closeness(asked[1] if len(asked) else None)
        history = words.bm25(query.history_terms, counts)
        history /= history.max() or 1
        scores += reliance * (_MEANING_IN_CONTEXT * in_context + _HISTORY_WORDS * history)
    scores += [each.head_start for each in found]
    scores += _LIKE_THE_BEST * meanings.closeness(meanings.centre_of_best(scores))

    hits = tuple(
        hit_of(found[i], float(scores[i]), float(meaning[i]), words.coverage(terms, counts[i]))
        for i in np.argsort(-scores, kind="stable")[:k]
    )
    return Found(
        hits,
        passages_searched=max(words.passages, 1),
        unknown_names=_none_held(names_in(query.question), counts),
        unknown_codes=_none_held(codes, counts),
    )


def _start_embedding(model: Embedder, texts: Sequence[str]) -> Callable[[], Floats]:
    try:
        return model.start_embedding_queries(texts)
    except EmbedderUnavailable:
        return lambda: np.empty((0, 0), np.float32)


def _none_held(terms: Sequence[str], counts: Sequence[Counter[str]]) -> bool:
    return bool(terms) and not any(term in held for term in terms for held in counts)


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


def hit_of(found: Candidate, score: float, meaning: float, coverage: float) -> Hit:
    return Hit(
        passage_id=found.passage_id,
        document_id=found.document_id,
        filename=found.filename,
        title=found.title,
        page=found.page,
        heading=found.heading,
        text=found.text,
        score=score,
        meaning=meaning,
        coverage=coverage,
        attached=found.attached,
        revision=found.revision,
    )
