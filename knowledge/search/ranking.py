"""Hybrid search: the index proposes passages by words and by meaning, and they are scored here.

docs/search.md explains the score, and how its few constants were chosen.
"""

from collections import Counter
from collections.abc import Sequence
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
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

# Weights, where the question's own closeness in meaning counts 1.
_WORDS = 0.7
_CODE = 2.0  # times the weight of an ordinary word
_MEANING_IN_CONTEXT = 1.8
_HISTORY_WORDS = 0.25
_LIKE_THE_BEST = 0.8
_BEST_FEW = 5
_BEST_FEW_SPREAD = 0.2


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


@dataclass(frozen=True)
class Found:
    hits: tuple[Hit, ...] = ()
    passages_searched: int = 0
    # Whether the question names something, or gives a code, that none of the passages found holds.
    unknown_names: bool = False
    unknown_codes: bool = False


def search(user: User, query: Query, k: int, scope: Scope = EVERYTHING) -> Found:
    model, terms = embedder(), asked_terms(query.question)
    asked = model.embed_queries([query.question, *filter(None, [query.in_context])])
    words = WordStatistics.of([*terms, *query.history_terms])
    term_sets = [words.rarest(terms)]
    if query.history_terms:
        term_sets.append(words.rarest([*terms, *query.history_terms]))
    found = find_candidates(asked, term_sets, model, documents_within(user, scope), k)
    if not found:
        return Found()

    counts = [candidate.terms for candidate in found]
    matched = _word_scores(words, terms, counts)
    vectors = _vectors_of(found, model)
    meaning = _closeness(vectors, asked[0], model, matched)
    scores = meaning + _WORDS * matched
    if query.in_context:
        history = words.bm25(query.history_terms, counts)
        context = _MEANING_IN_CONTEXT * _closeness(vectors, asked[1], model, matched)
        context += _HISTORY_WORDS * history / (history.max() or 1)
        reliance = _reliance_on_history(float(meaning.max()))
        scores += reliance * context + (1 - reliance) * _MEANING_IN_CONTEXT * meaning
    else:
        scores += _MEANING_IN_CONTEXT * meaning
    scores += _LIKE_THE_BEST * _closeness(vectors, _centre_of_best(vectors, scores), model, matched)

    hits = tuple(
        _hit(found[i], float(scores[i]), float(meaning[i]), words.coverage(terms, counts[i]))
        for i in np.argsort(-scores, kind="stable")[:k]
    )
    return Found(
        hits,
        passages_searched=max(words.passages, 1),
        unknown_names=_none_held(names_in(query.question), counts),
        unknown_codes=_none_held(codes_in(query.question), counts),
    )


def _none_held(terms: Sequence[str], counts: Sequence[Counter[str]]) -> bool:
    return bool(terms) and not any(term in held for term in terms for held in counts)


def _word_scores(
    words: WordStatistics, terms: Sequence[str], counts: Sequence[Counter[str]]
) -> Floats:
    """Scaled between the best match found and a full match, so a poor best is not rated highly."""
    weights = {term: _CODE if is_code(term) else 1.0 for term in terms}
    scores = words.bm25(weights, counts)
    full_match = sum(map(words.rarity, weights))
    return scores / (float(np.sqrt(scores.max() * full_match)) or 1)


def _vectors_of(found: Sequence[Candidate], model: Embedder) -> Floats:
    missing = np.zeros(model.dimensions, np.float32)
    return np.array([missing if each.vector is None else each.vector for each in found])


def _closeness(vectors: Floats, target: Floats, model: Embedder, matched: Floats) -> Floats:
    """A passage that has no vector from this model yet is judged by its words instead."""
    return np.where(vectors.any(axis=1), model.relatedness(vectors @ target), matched * 0.6)


def _reliance_on_history(best_meaning: float) -> float:
    """A question that finds a close passage by itself needs less help, and may be a new topic."""
    return float(np.interp(best_meaning, [0.3, 0.7], [1, 0.7]))


def _centre_of_best(vectors: Floats, scores: Floats) -> Floats:
    """Passages that answer one question resemble each other, even in words it did not use."""
    best = np.argsort(-scores)[:_BEST_FEW]
    centre: Floats = np.exp((scores[best] - scores.max()) / _BEST_FEW_SPREAD) @ vectors[best]
    return centre / (float(np.linalg.norm(centre)) or 1)


def _hit(found: Candidate, score: float, meaning: float, coverage: float) -> Hit:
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
    )
