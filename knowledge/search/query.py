"""What to search for: the question, and what the conversation so far adds to it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from knowledge.search.references import leans_on_history, resolve_comparison, resolve_ordinal
from knowledge.search.terms import asked_terms
from ragchat.inference.chat_requests import Message

MAX_QUESTION_LENGTH = 32_000

_SEARCHED_LENGTH = 2000
_FADING = 0.6  # what is left of a turn's weight with each exchange after it
# "Not the annual plan": what is ruled out should not be searched for.
_RULED_OUT = re.compile(
    r"(?:^|[,.;] ?)(?:no,? )?not (?!sure|certain|yet|really|working)\w[^,.;?]{0,40}(?:[,.;]|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    question: str
    leans: bool = False  # whether it says that it follows on, as with "and" or "it"
    in_context: str = ""  # the question, then the latest turns; empty for a first question
    moved_past: str = ""  # for "after that": the sentence whose limit is passed
    history_terms: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_bare(self) -> bool:
        """A follow-up with hardly a subject of its own, such as "where is that?"."""
        return self.leans and len(set(asked_terms(self.question))) <= 1


def build_query(question: str, history: Sequence[Message]) -> Query:
    question = _shortened(question)
    recent = [message for message in history[:-9:-1] if message.role != "system"]
    asked = [message.content[:300] for message in recent if message.role == "user"]
    answered = [message.content[:2000] for message in recent if message.role != "user"]
    if not recent:
        return Query(question)
    resolved = resolve_ordinal(_RULED_OUT.sub(" ", question).strip() or question, answered[:2])
    resolved, moved_past = resolve_comparison(resolved, answered[0] if answered else "")
    context = [message.content[:200] for message in recent[:2]] + [q[:100] for q in asked[1:3]]
    terms: Counter[str] = Counter()
    for weight, texts in ((1.0, asked), (0.5, [answer[:800] for answer in answered[:2]])):
        for age, text in enumerate(texts):
            terms.update(dict.fromkeys(asked_terms(text), weight * _FADING**age))
    return Query(
        question=resolved,
        leans=leans_on_history(question),
        in_context=" ".join([resolved[:400], *context]),
        moved_past=moved_past,
        history_terms=terms,
    )


def _shortened(question: str) -> str:
    """Someone who pastes a long text asks about it before or after."""
    half = _SEARCHED_LENGTH // 2
    return question if len(question) <= 2 * half else f"{question[-half:]}\n{question[:half]}"
