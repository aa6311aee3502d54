"""What to search for: the question, and what the conversation so far adds to it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of
from ragchat.inference.chat_requests import Message

MAX_QUESTION_LENGTH = 32_000

_SEARCHED_LENGTH = 2000
_FADING = 0.6  # what is left of a turn's weight with each exchange after it
_MOST_SENTENCES = 5


@dataclass(frozen=True)
class Query:
    question: str
    context: str = ""  # from the latest turns; empty for a first question
    history_terms: Mapping[str, float] = field(default_factory=dict)
    parts: tuple[str, ...] = ()  # each is also ranked by itself
    known: tuple[str, ...] = ()  # names from the asker's own life, for which "my" may stand


def build_query(question: str, history: Sequence[Message]) -> Query:
    recent = [message for message in history[:-9:-1] if message.role != "system"]
    asked = [message.content[:300] for message in recent if message.role == "user"]
    answered = [message.content[:800] for message in recent if message.role != "user"]
    context = [message.content[:200] for message in recent[:2]] + [q[:100] for q in asked[1:3]]
    terms: Counter[str] = Counter()
    for weight, texts in ((1.0, asked), (0.5, answered[:2])):
        for age, text in enumerate(texts):
            terms.update(dict.fromkeys(terms_of(text), weight * _FADING**age))
    return Query(_shortened(question), " ".join(context), terms)


def sentences_of(question: str) -> tuple[str, ...]:
    """Those with a subject, if there are several, since each may be a question of its own."""
    sentences = [each for each in split_sentences(_shortened(question)) if terms_of(each)]
    return tuple(sentences[:_MOST_SENTENCES]) if len(sentences) > 1 else ()


def _shortened(question: str) -> str:
    """Someone who pastes a long text asks about it before or after."""
    half = _SEARCHED_LENGTH // 2
    return question if len(question) <= 2 * half else f"{question[-half:]}\n{question[:half]}"
