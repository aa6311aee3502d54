"""Recognises an English question that names nothing to search for."""

import re

from knowledge.search.ranking import Found
from knowledge.search.terms import asked_terms, terms_of

# Words that could be asked of anything.
_GENERAL = frozenset(
    terms_of(
        """cost price take start begin end open close work need use apply pay free allowed eligible
        happen look find go come long old time date deadline limit rule form number amount option
        difference problem issue error wrong broken help thing one doesn won possible available"""
    )
)
_DANGLING = re.compile(
    r"\b(?:(?-i:[Ii]t)|they|them|those|these|that|this|he|she|one)\b", re.IGNORECASE
)
_LONGEST = 80


def is_vague(question: str, found: Found) -> bool:
    """For a question with no conversation before it."""
    terms = set(asked_terms(question))
    if len(question) > _LONGEST or not found.hits or not terms <= _GENERAL:
        return False
    if not terms or _DANGLING.search(re.sub(r"(?i)how long does it take to", "", question)):
        return True
    # "What is the deadline?" is clear enough if just one document has one.
    matching = {hit.document_id for hit in found.hits if hit.coverage > 0.5}
    return len(matching) != 1 and len({hit.document_id for hit in found.hits}) > 1


def is_short_reply(message: str) -> bool:
    """After "what are you asking about?": the missing subject, rather than a new question."""
    return len(message.split()) <= 8 and not re.match(
        r"(?i)(?:who|what|when|where|why|how|which|can|do|does|is|are)\b", message
    )
