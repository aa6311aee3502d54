"""Judges which documents a model's answer rests on. It goes by words, as erasure calls no model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from conversations.history.citations import without_citations
from conversations.history.common_terms import COMMON_TERMS
from conversations.history.standing import NO_GROUNDS, Ground, Grounds
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import distinct_terms, names_in, terms_of

_FEWEST_SHARED = 2
_LEAST_SHARE = 0.4
_LONG_TERM = 8


class Shown:
    """The words that a model was shown, by the documents that they came from."""

    def __init__(self) -> None:
        self.terms: dict[Grounds, set[str]] = defaultdict(set)
        self.names: set[str] = set()

    def add(self, grounds: Grounds, text: str) -> None:
        if grounds:
            text = without_citations(text)
            self.terms[grounds].update(distinct_terms(text))
            self.names.update(names_in(text))


@dataclass(frozen=True)
class Written:
    text: str
    own_words: str  # what the person said, which an answer may repeat without any document
    sources: Sequence[tuple[Ground, str]]
    cited: Collection[int]
    follows: Grounds  # those of the answer just before, unless this one declined


def rests_on(answer: Written, earlier: Shown) -> Grounds:
    """What it cites, what else it was shown and repeats, and the grounds of what it rewords."""
    passages = Shown()
    for ground, text in answer.sources:
        passages.add(frozenset([ground]), text)
    found = {answer.sources[number - 1][0] for number in answer.cited}
    text = without_citations(answer.text)
    names = passages.names | earlier.names | set(names_in(text))
    sentences = [set(terms_of(each)) - COMMON_TERMS for each in split_sentences(text)]

    # A word that one origin explains is no sign of another, so the narrowest are tried first.
    origins = sorted([*passages.terms.items(), *earlier.terms.items()], key=lambda o: len(o[0]))
    said = set().union(*sentences).difference(terms_of(answer.own_words))
    said = said.difference(*(terms for grounds, terms in origins if grounds <= found))
    for grounds, terms in origins:
        if grounds <= found or any(_repeats(sentences, said & terms, names)):
            found |= grounds
            said -= terms

    # A translation shares no word with what it translates, but is given the same sources.
    is_same_subject = any(ground in answer.follows for ground, _ in answer.sources)
    return frozenset(found) or (answer.follows if is_same_subject else NO_GROUNDS)


def _repeats(sentences: list[set[str]], shared: set[str], names: set[str]) -> Iterator[bool]:
    for term in shared:
        is_figure = len(term) > 1 and any(map(str.isdigit, term))
        yield is_figure or term in names or len(term) >= _LONG_TERM
    for terms in sentences if shared else ():
        yield len(terms & shared) >= max(_FEWEST_SHARED, _LEAST_SHARE * len(terms))
