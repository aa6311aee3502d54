"""Judges whether a sentence repeats something that is being erased. It goes by words, not sense."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from typing import Self

from conversations.history.citations import without_citations
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import names_in, terms_of

_ENOUGH = 3  # one telling word, or three common ones
_FEWEST_QUOTED = 3
COMMON_TERMS = frozenset(
    terms_of(
        """able above accept access account across act action actually add address advice
        afternoon against ago agree ahead allow almost along already although always amount
        another answer anyone anything appear apply approach area aren around arrive ask assist
        assistant available avoid away back bad base basic became become began begin behind
        believe below best better big bit book both break brief bring build business buy call
        came care carry case cause certain chance change chat check choice choose clear close
        come common company complete condition confirm consider contact contain continue
        conversation correct cost couldn course cover create current customer date day deal
        decide depend describe detail didn differ different difficult direct discuss document
        doesn done down during early easy employee end enough ensure enter even evening event
        ever every everyone everything exact example except exist expect explain fact far fast
        feel few file fill final find fine finish first five follow forget form found four free
        friend full future gave general get give given glad goes going gone good got great group
        guess guide half hand happen happy hard hasn haven hear held hello help hey high hold
        home hope hour however idea important include information instead interest issue item
        job keep kept kind knew know known large last late later learn least leave left less
        level like likely limit line list little live long look lot love low made main make
        manage many matter maybe mean meet member mention message method mind minute miss moment
        month morning move name near need never new next nice night none normal note nothing
        number offer office often old one open option order otherwise over page part particular
        pass past pay people per perhaps period person place plan point policy possible prefer
        prepare pretty previous probably problem process provide purpose put question quick
        quite rather reach read ready real really reason receive recent recommend refer regard
        relate remain remember remind reply report request require respond response rest result
        return review right rule run said saw say second section see seem seen send sense sent
        service set several share short shouldn show side similar simple since small someone
        something sometimes soon sorry sort sound source speak specific staff standard start
        state stay step still stop subject suggest summary support suppose sure system take
        taken talk team term text thank thing think third though thought three time today
        together told tomorrow took top topic total true try turn two type under understand
        unless update upon use used user usual value various view wait want wasn way week
        welcome well went whole wish within without won wonder word work world worth wouldn
        write written wrong year yesterday yet"""
    )
)


@dataclass(frozen=True)
class Erased:
    terms: frozenset[str]
    names: frozenset[str]
    sentences: tuple[str, ...] = ()  # each as its bare words
    spared: frozenset[str] = frozenset()  # sentences, or whole answers, that are not from it

    @classmethod
    def said(cls, text: str) -> Self:
        sentences = (_bare(sentence) for sentence in split_sentences(text))
        return cls(
            frozenset(terms_of(text)),
            frozenset(names_in(text)),
            tuple(each for each in sentences if len(each.split()) >= _FEWEST_QUOTED),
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
        return sum(map(self._weight, self.terms & terms)) >= _ENOUGH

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
