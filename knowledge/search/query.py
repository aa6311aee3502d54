"""What to search for: the question, and what the conversation so far adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ragchat.inference.chat import Message

MAX_QUESTION_LENGTH = 32_000


@dataclass(frozen=True)
class Query:
    question: str
    context: str = ""


def build_query(question: str, history: Sequence[Message]) -> Query:
    asked = [message.content[:300] for message in history if message.role == "user"]
    answered = [message.content[:400] for message in history if message.role == "assistant"]
    if not asked:
        return Query(question)
    return Query(question, "\n".join([*asked[-2:], *answered[-1:]]))
