"""Judges which documents a model's answer rests on. It goes by words, as erasure calls no model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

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
        self._names: set[str] = set()
        self._unread: list[str] = []

    def add(self, grounds: Grounds, text: str, terms: Iterable[str] | None = None) -> None:
        if grounds:
            self.terms[grounds].update(terms or distinct_terms(without_citations(text)))
            self._unread.append(text)

    def names(self, term: str) -> bool:
        """Few answers get as far as asking this, so the names are not looked for until then."""
        while self._unread:
            self._names.update(names_in(without_citations(self._unread.pop())))
        return term in self._names


@dataclass(frozen=True)
class Written:
    text: str
    own_words: str  # what the person said, which an answer may repeat without any document
    sources: Sequence[tuple[Ground, str]]
    cited: Collection[int]
    follows: Grounds  # those of the answer just before, unless this one declined
    source_terms: Sequence[set[str]] = ()  # if they are known already


def rests_on(answer: Written, earlier: Shown) -> Grounds:
    """What it cites, what else it was shown and repeats, and the grounds of what it rewords."""
    passages = Shown()
    for (ground, text), known in zip_longest(answer.sources, answer.source_terms):
        passages.add(frozenset([ground]), text, known)
    found = {answer.sources[number - 1][0] for number in answer.cited}
    text = without_citations(answer.text)
    names = set(names_in(text))

    def is_name(term: str) -> bool:
        return term in names or passages.names(term) or earlier.names(term)

    sentences = [set(terms_of(each)) - COMMON_TERMS for each in split_sentences(text)]

    # A word that one origin explains is no sign of another, so the narrowest are tried first.
    origins = sorted([*passages.terms.items(), *earlier.terms.items()], key=lambda o: len(o[0]))
    said = set().union(*sentences).difference(terms_of(answer.own_words))
    said = said.difference(*(terms for grounds, terms in origins if grounds <= found))
    for grounds, terms in origins:
        if grounds <= found or any(_repeats(sentences, said & terms, is_name)):
            found |= grounds
            said -= terms

    # A translation shares no word with what it translates, but is given the same sources.
    is_same_subject = any(ground in answer.follows for ground, _ in answer.sources)
    return frozenset(found) or (answer.follows if is_same_subject else NO_GROUNDS)


def _repeats(
    sentences: list[set[str]], shared: set[str], is_name: Callable[[str], bool]
) -> Iterator[bool]:
    for term in shared:
        is_figure = len(term) > 1 and any(map(str.isdigit, term))
        yield is_figure or len(term) >= _LONG_TERM or is_name(term)
    for terms in sentences if shared else ():
        yield len(terms & shared) >= max(_FEWEST_SHARED, _LEAST_SHARE * len(terms))
