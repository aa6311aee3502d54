"""Looks for each figure, date, code and quotation of an answer in what its model was given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from conversations.history.checking.arithmetic import follows
from conversations.history.checking.figures import Figure, figures_in, implied_in, scaled_as_headed
from conversations.history.checking.sentences import CITATIONS, Sentence, cited_in, sentences_of
from conversations.history.checking.wordings import (
    codes_in,
    quotations_in,
    stands_in,
    without_codes,
    words_of,
)
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of

_MARKUP = re.compile(r"[*`\\]|(?<=\b[Ss]ource) \d+|\]\((?=http)")
_LARGEST_COUNT = 12  # "two things" may be the model's own count, and "once" is Spanish for 11
_SHARED_TERMS, _SHARE = 2, 0.4
_IN_ITS_PLACE, _BETTER_PLACED = 2, 4  # in words that are the same around two figures
_RECENT_FIGURES = 3
_QUOTED_WORDS = 3  # fewer, with no citation, are likely a label or a figure of speech
_MOST_SENTENCES = 1000


Item = Figure | str  # a string is a code or a quotation


class Doubt(NamedTuple):
    """A sentence that the sources which it cites do not bear out."""

    start: int
    end: int
    source: int = 0  # the number of another that does; with none, it is unsupported


@dataclass(frozen=True)
class Given:
    sources: Sequence[str]  # by their numbers
    own_words: Sequence[str] = ()  # the question, the person's earlier messages and their memories
    rest: Sequence[str] = ()  # tool results, instructions, today's date and earlier answers


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def terms(self) -> set[str]:
        return {term for term in terms_of(self.text) if not term.isdigit()}

    @cached_property
    def figures(self) -> list[Figure]:
        return figures_in(without_codes(self.text))

    @cached_property
    def sentences(self) -> list["_Text"]:
        return [_Text(each) for each in split_sentences(self.text)]

    @cached_property
    def _said_or_implied(self) -> list[Figure]:
        return self.figures + implied_in(self.text) + scaled_as_headed(self.text, self.figures)

    def holds(self, item: Item) -> bool:
        if isinstance(item, str):
            return stands_in(item, self.words)
        return any(map(item.matches, self._said_or_implied))

    def shares(self, claim: "_Text") -> int:
        return len(self.terms & claim.terms)

    def bears_out(self, item: Item, claim: "_Text") -> bool:
        """Any long text holds a 3 somewhere, so it has to be said of the same thing."""
        if not self.holds(item):
            return False
        needed = max(min(_SHARED_TERMS, len(claim.terms)), _SHARE * len(claim.terms))
        heading = self.sentences[0].terms
        return _is_telling(item) or any(
            each.holds(item) and len((each.terms | heading) & claim.terms) >= needed
            for each in self.sentences
        )


class _Checker:
    """For one answer, from its first sentence to its last."""

    def __init__(self, answer: str, given: Given) -> None:
        self._answer = answer
        self._sources = {n: _Text(text) for n, text in enumerate(given.sources, 1)}
        self._own = _Text("\n".join(given.own_words))
        self._question = _Text("".join(given.own_words[:1]))
        self._rest = _Text("\n".join(given.rest))
        self._all_cited = cited_in(answer, self._sources)
        self._earlier: list[Figure] = []  # the latest that were borne out

    def doubt_about(self, sentence: Sentence) -> Doubt | None:
        claim = _claim(self._answer[sentence.start : sentence.end])
        numbers = sentence.cites or self._all_cited or set(self._sources)
        cited = [self._sources[number] for number in sorted(numbers)]
        items = _to_check(claim, cited, sentence)
        given = [*cited, self._rest]
        missing = [each for each in items if not self._is_given(each, claim, cited, sentence)]
        sound, elsewhere = [each for each in claim.figures if each not in missing], []
        sound += [each for each in implied_in(claim.text) if not each.unit]
        for item in missing:
            if isinstance(item, Figure) and self._follows(item, claim, cited, sound):
                sound.append(item)
                continue
            others = (
                number
                for number, text in self._sources.items()
                if text.bears_out(item, claim) and _is_in(item, claim, [*given, text])
            )
            elsewhere.append(next(others, 0))
        self._earlier = [*sound, *self._earlier][:_RECENT_FIGURES]
        is_in_doubt = elsewhere and (sentence.cites or not all(elsewhere))
        return Doubt(sentence.start, sentence.end, min(elsewhere)) if is_in_doubt else None

    def _is_given(self, item: Item, claim: _Text, cited: list[_Text], sentence: Sentence) -> bool:
        if self._is_asked_for(item, cited) and _is_in(item, claim, cited):
            return True
        if sentence.cites and isinstance(item, Figure) and not _is_in(item, claim, cited):
            # What was said in the chat does not outweigh the source that it is put down to.
            stated = [*claim.figures, *self._earlier]
            if _fit_of_others(item, stated, cited) > _IN_ITS_PLACE:
                return False
            if item.unit and _fit_of_others(item, stated, cited):
                said = (*self._own.figures, *self._rest.figures)
                return any(item.matches(f) and (f.unit or not self._own.holds(f)) for f in said)
        return self._own.holds(item) or _is_in(item, claim, [*cited, self._rest])

    def _is_asked_for(self, item: Item, cited: Sequence[_Text]) -> bool:
        """After "and in London?", an earlier answer rightly has another figure in its place."""
        alike = (
            f for t in cited for f in t.figures if isinstance(item, Figure) and item.matches(f)
        )
        beside = " ".join(word for each in alike for _, word in each.around)
        return not self._question.terms.isdisjoint(terms_of(beside))

    def _follows(
        self, figure: Figure, claim: _Text, cited: Sequence[_Text], sound: Sequence[Figure]
    ) -> bool:
        given = [*cited, self._rest]
        on_point = [each for text in given for each in text.sentences if each.shares(claim)]
        own, stated = self._own.figures, [*sound, *self._earlier]
        # A source's own words with one figure changed are a slip, whatever it happens to equal.
        shared = [s.terms & claim.terms for s in on_point if any(map(figure.rivals, s.figures))]
        retells_one = not shared or set().union(*shared) in shared
        if retells_one and _fit_of_others(figure, stated, given) >= _IN_ITS_PLACE + bool(own):
            # An earlier answer's sum may be done again with other figures, if it shows them.
            is_a_sources = _fit_of_others(figure, stated, cited) >= _IN_ITS_PLACE + bool(own)
            return not is_a_sources and follows(figure, [], sound, [])
        return follows(figure, own, stated, [f for text in on_point for f in text.figures])


def doubts_about(answer: str, given: Given) -> list[Doubt]:
    sentences = islice(sentences_of(answer, range(1, len(given.sources) + 1)), _MOST_SENTENCES)
    return list(filter(None, map(_Checker(answer, given).doubt_about, sentences)))


def _is_in(item: Item, claim: _Text, texts: Sequence[_Text]) -> bool:
    """Not if it stands only beside the point, while another figure stands in its place."""
    if not any(text.holds(item) for text in texts):
        return False
    if isinstance(item, str):
        return True
    alike = [f for text in texts for f in text.figures if item.matches(f)]
    fit = max(map(item.fit, alike), default=0)
    if _is_count(item) and not fit:
        return False
    # One that has to be converted, or that counts something else, is less sure a match.
    is_plain = any(f.unit == item.unit and (f.unit or item.noun == f.noun) for f in alike)
    is_plain |= not any(item.rivals(f) for text in texts for f in text.figures if f not in alike)
    # Two figures of one sentence may well change places when it is reworded.
    stated = _fit_of_others(item, [], texts) - 1
    other = max(_fit_of_others(item, claim.figures, texts), stated)
    return other < fit + (_BETTER_PLACED if is_plain else _IN_ITS_PLACE)


def _fit_of_others(figure: Figure, besides: Sequence[Figure], texts: Sequence[_Text]) -> int:
    others = (f for text in texts for f in text.figures if figure.could_be(f))
    return max(
        (figure.fit(f) for f in others if not any(map(f.matches, (figure, *besides)))), default=0
    )


def _is_telling(item: Item) -> bool:
    return len(words_of(item)) > 1 if isinstance(item, str) else item.is_telling


def disagrees(claim: str, sentence: str) -> bool:
    """Whether the sentence has a figure that the claim lacks, in the place of one of its own."""
    mine, theirs = _claim(claim).figures, _Text(sentence).figures
    only_mine = [a for a in mine if not any(map(a.matches, theirs))]
    only_theirs = [b for b in theirs if not any(a.matches(b) for a in mine)]
    pairs = ((a, b) for a in mine for b in only_theirs if a.rivals(b))
    return any(a in only_mine or a.fit(b) > _IN_ITS_PLACE for a, b in pairs)


def unsupported_in(answer: str, doubts: Sequence[Sequence[int]]) -> list[str]:
    return [answer[start:end] for start, end, source in doubts if not source]


def _claim(sentence: str) -> _Text:
    return _Text(_MARKUP.sub(lambda m: " " * (m[0] == "]("), CITATIONS.sub(" ", sentence)))


def _to_check(claim: _Text, cited: Sequence[_Text], sentence: Sentence) -> list[Item]:
    is_a_block = sentence.is_quoted and sentence.cites and not quotations_in(claim.text)
    quoted = quotations_in(f"“{claim.text}”" if is_a_block else claim.text)
    quoted = [each for each in quoted if sentence.cites or len(words_of(each)) >= _QUOTED_WORDS]

    def can_be_wrong(count: Figure) -> bool:
        if sentence.opens:
            return count.values.isdisjoint([1, sentence.opens])
        return max(count.values) > 1 and _fit_of_others(count, [], cited) >= _IN_ITS_PLACE

    figures = [each for each in claim.figures if not _is_count(each) or can_be_wrong(each)]
    return [*figures, *codes_in(claim.text), *quoted]


def _is_count(figure: Figure) -> bool:
    return (
        not figure.unit
        and max(figure.values) <= _LARGEST_COUNT
        and (figure.is_spelled or figure.values == {1})
    )
