"""Checks an answer's citations against its sources. The answer's own text is never changed."""

import re
from collections.abc import Sequence

from conversations.history.markdown import CITATION, citations_in
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of

_CODE_OR_CITATION = re.compile(rf"(```.*?(?:```|$)|`[^`\n]*`)| ?{CITATION.pattern}", re.DOTALL)
_LEAST_SHARED_TERMS = 2
_LEAST_SHARE = 0.4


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
