"""Mends a question's typing errors, by the words that the documents have."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from knowledge.search.candidates import Candidate
from knowledge.search.terms import terms_of
from knowledge.search.words import holders_of
from ragchat.inference.embedder import Embedder

# A capital inside a sentence marks a name, which is not to be taken for a word like it.
_WORD = re.compile(r"(?<![\w'’./@-])(?:[^\W\d_A-Z]|^[A-Z])[^\W\d_A-Z]{3,15}(?![\w'’/@-])")
_MOST_WORDS = 6


def corrected(question: str, embedder: Embedder, beside: Sequence[Candidate]) -> str:
    """It is for searching with only: the word may come from a document that is not theirs."""
    words = dict.fromkeys(_WORD.findall(question))
    unusual = {word: terms_of(word) for word in words if embedder.count_tokens(word) > 1}
    held = holders_of({term for terms in unusual.values() for term in terms})
    known = set(held).union(*(each.terms for each in beside))
    unknown = [word for word, terms in unusual.items() if terms and terms[0] not in known]
    mended = {word: _nearest(word.lower()) for word in unknown[:_MOST_WORDS]}
    return _WORD.sub(lambda match: mended.get(match[0]) or match[0], question)


def _nearest(word: str) -> str:
    """The commonest that is one slip away."""
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) + 1)]
    letters = sorted({*ascii_lowercase, *word})
    slips = [
        *(start + end[1] + end[0] + end[2:] for start, end in cuts if len(end) > 1),
        *(start + end[1:] for start, end in cuts),
        *(start + letter + end for start, end in cuts for letter in letters),
        *(start + letter + end[1:] for start, end in cuts for letter in letters),
    ]
    stems = {slip: terms[0] for slip in slips if (terms := terms_of(slip))}
    held = holders_of(set(stems.values()))
    return max((s for s in stems if stems[s] in held), key=lambda s: held[stems[s]], default="")
