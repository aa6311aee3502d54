"""Judges whether a sentence repeats something that is being erased. It goes by words, not sense."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from typing import Self

from conversations.history.citations import without_citations
from conversations.history.common_terms import COMMON_TERMS
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import names_in, terms_of

_ENOUGH = 3  # one telling word, or three common ones
_FEWEST_QUOTED = 3
_ROOT = 6  # letters


@dataclass(frozen=True)
class Erased:
    terms: frozenset[str]
    names: frozenset[str]
    sentences: tuple[str, ...] = ()  # each as its bare words
    spared: frozenset[str] = frozenset()  # sentences, or whole answers, that are not from it
    is_sensitive: bool = False

    @classmethod
    def said(cls, text: str, is_sensitive: bool = False) -> Self:
        sentences = (_bare(sentence) for sentence in split_sentences(text))
        return cls(
            frozenset(terms_of(text)),
            frozenset(names_in(text)),
            tuple(each for each in sentences if len(each.split()) >= _FEWEST_QUOTED),
            is_sensitive=is_sensitive,
        )

    @classmethod
    def coined(cls, answer: str, passages: str) -> Self:
        """Answers share much wording without copying it, so only its own names and codes count.
        One that another question gets too, word for word, is just what the model says."""
        text = without_citations(answer)
        names = frozenset(names_in(text))
        codes = {term for term in terms_of(text) if re.search(r"\d{3}", term)}
        return cls((names | codes).difference(terms_of(passages)), names, (), frozenset([answer]))

    @classmethod
    def recalled(cls, answer: str, memories: str) -> Self:
        """What an answer took from memory: it is the only link to later answers that repeat it."""
        text = without_citations(answer)
        return cls(frozenset(terms_of(text)) & set(terms_of(memories)), frozenset(names_in(text)))

    def sparing(self, texts: Set[str]) -> Self:
        return replace(self, spared=self.spared | texts)

    def is_quoted_in(self, sentence: str) -> bool:
        words = _bare(sentence)
        return any(each in words for each in self.sentences)

    def is_echoed_by(self, terms: Set[str]) -> bool:
        shared = self.terms & terms
        if self.is_sensitive:  # no stemmer joins "pregnant" and "pregnancy"
            roots = {term[:_ROOT] for term in terms}
            shared = frozenset(term for term in self.terms if term[:_ROOT] in roots)
        return sum(map(self._weight, shared)) >= _ENOUGH

    def is_repeated_in(self, sentence: str) -> bool:
        return self.is_quoted_in(sentence) or self.is_echoed_by(set(terms_of(sentence)))

    def _weight(self, term: str) -> float:
        if term in self.names:
            return _ENOUGH
        if len(term) == 2 and not term.isascii():  # a pair from a script written without spaces
            return _ENOUGH / 2
        return 1 if len(term) < 3 or term in COMMON_TERMS else _ENOUGH


def _bare(sentence: str) -> str:
    words = re.findall(r"[^\W_]+", sentence.casefold())
    return f" {' '.join(words)} "
