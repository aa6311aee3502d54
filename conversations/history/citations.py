"""Checks an answer's citations against its sources. The answer's own text is never changed."""

import re
from collections import Counter
from collections.abc import Sequence

from conversations.history.checking.doubts import disagrees
from conversations.history.checking.sentences import CITATIONS
from conversations.history.checking.wordings import words_of
from conversations.history.markdown import CITATION, citations_in
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of

_CODE_OR_CITATION = re.compile(rf"(```.*?(?:```|$)|`[^`\n]*`)| ?{CITATION.pattern}", re.DOTALL)
_LEAST_SHARED_TERMS = 2
_LEAST_SHARE = 0.4
_LEAST_SHARE_TO_MARK = 0.3


def cited_numbers(answer: str, sources: Sequence[str]) -> set[int]:
    """The sources that the answer names, and those that it plainly draws on without saying so.

    Small models often leave citations out, or give the wrong number.
    """
    if not sources:
        return set()
    cited = citations_in(answer, range(1, len(sources) + 1))
    held = {number: set(terms_of(source)) for number, source in enumerate(sources, 1)}
    for sentence in split_sentences(without_citations(answer)):
        said = set(terms_of(sentence))
        unexplained = set(said)
        while True:  # one sentence may join several sources
            best = max(held, key=lambda number: (len(unexplained & held[number]), number in cited))
            enough = max(_LEAST_SHARED_TERMS, _LEAST_SHARE * min(len(said), len(held[best])))
            if len(unexplained & held[best]) < enough:
                break
            cited.add(best)
            unexplained -= held[best]
    return cited


def without_citations(answer: str) -> str:
    return _CODE_OR_CITATION.sub(lambda match: match[1] or "", answer)


def citation_places(answer: str) -> list[tuple[int, int, int]]:
    """Each number that is named outside code, with the start and end of its brackets."""
    return [
        (int(number), match.start(2) - len("[^" if "^" in match[0] else "["), match.end())
        for match in _CODE_OR_CITATION.finditer(answer)
        for number in re.findall(r"\d+", match[2] or "")
    ]


def supporting_sentences(
    answer: str, number: int, passage: str, doubts: Sequence[Sequence[int]] = ()
) -> list[str]:
    """For each thing that the answer says on this source's word, the sentence most like it.

    Never one that disagrees with it.
    """
    led_here = [answer[start:end] for start, end, source in doubts if source == number]
    claims = [*_claims(answer, number), *map(without_citations, led_here)]
    doubted = [_bare(answer[start:end]) for start, end, source in doubts if source != number]
    claims = [each for each in claims if not any(_bare(each) in other for other in doubted)]
    held = {sentence: set(terms_of(sentence)) for sentence in split_sentences(passage)}
    spread = Counter(term for terms in held.values() for term in terms)
    found = set()
    for claim in claims if held else ():
        said = set(terms_of(claim))
        agreeing = [each for each in held if not disagrees(claim, each)]
        weights = {s: sum(1 / spread[t] for t in sorted(said & held[s])) for s in agreeing}
        if not weights:
            continue
        best = max(weights, key=weights.__getitem__)
        shorter = min(len(said), len(held[best]))
        enough = max(min(_LEAST_SHARED_TERMS, shorter), _LEAST_SHARE_TO_MARK * shorter, 1)
        if len(said & held[best]) >= enough:
            found.add(best)
    return [sentence for sentence in held if sentence in found]


def _bare(sentence: str) -> str:
    return " ".join(words_of(without_citations(sentence)))


def _claims(answer: str, number: int) -> list[str]:
    """What leads up to each citation of it in a paragraph, or failing that the whole answer."""
    leads = []
    for paragraph in answer.split("\n\n"):
        start = 0
        for citations in CITATIONS.finditer(paragraph):
            if number in map(int, re.findall(r"\d+", citations[0])):
                leads.append(paragraph[start : citations.start()])
            start = citations.end()
    text = "\n".join(lead for lead in leads if len(terms_of(lead)) >= _LEAST_SHARED_TERMS)
    return split_sentences(text or without_citations(answer))
