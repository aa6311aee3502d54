"""Answers that no chat model words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from conversations.answering.evidence import Evidence
from conversations.answering.memory_lines import day_of
from conversations.answering.purposes import Purpose
from conversations.answering.said_earlier import Statement
from conversations.history.markdown import as_markdown, as_plain
from conversations.memory.recall.search import Memory
from conversations.models import Turn
from knowledge.search.hits import Hit
from ragchat.base.text import clean_line


@dataclass(frozen=True)
class Reply:
    text: str
    mode: str = Turn.Mode.FIXED
    sources: tuple[Hit, ...] = ()
    turn_ids: tuple[UUID, ...] = ()
    memories: tuple[Memory, ...] = ()
    declined: bool = False
    notice: str = ""
    gate: Mapping[str, float | None] = field(default_factory=dict)  # its margins, for the trace
    is_private: bool = False  # it names what is to be forgotten, so no later prompt has it


ASK_BACK = Reply(
    "What are you asking about? Name the subject, and I will look it up.", Turn.Mode.CLARIFYING
)
NOT_FOUND = Reply(
    "I couldn't find that in the documents. Try other words, or ask whoever looks after them.",
    declined=True,
)
NO_DOCUMENTS = Reply("I can't answer that: there are no documents to search yet.", declined=True)
NOT_STORED = Reply("I can change or list your memory only in a conversation that is stored.")
NO_FILE = Reply("I cannot show you that file.")
CLOSEST_MATCH = "This is the closest passage, and may not answer your question."
EXTRACTS = "These are extracts from start to end. A summary needs a chat model."
NOTED = Reply("Thanks for telling me. What would you like to know?")
I_SEE = Reply("I see. I found nothing about that in the documents. What would you like to know?")
CALL_FAILED = Reply("I could not answer, because a tool that I needed was not allowed, or failed.")
_ONLY_QUOTES = Reply(
    "Without a chat model I can only quote the documents, and cannot reword an answer. "
    "Ask me a question about them, or name a file."
)
SMALL_TALK = {
    Purpose.GREETING: Reply("Hello! Ask me anything about your organisation's documents."),
    Purpose.THANKS: Reply("Ask again whenever you need something from the documents."),
    Purpose.ABOUT_ASSISTANT: Reply(
        "I am ragchat, an AI assistant. I search your organisation's documents for the answer to "
        "your question, and show you where I found it."
    ),
    Purpose.REWORDING: _ONLY_QUOTES,
    Purpose.OVERVIEW: _ONLY_QUOTES,
    Purpose.CATCHING_UP: Reply(
        "I know of no other chats on this. A chat knows where the others in its project got to, "
        "if your memory was on for them."
    ),
}


def decline(evidence: Evidence) -> Reply:
    return NOT_FOUND if evidence.found.passages_searched else NO_DOCUMENTS


def you_said(statement: Statement) -> Reply:
    return Reply(f"You said: “{as_markdown(statement.text)}”", turn_ids=(statement.turn_id,))


def from_memory(memories: Sequence[Memory]) -> Reply:
    paragraphs = []
    for memory in sorted(memories, key=lambda each: each.said_at, reverse=True):
        who = as_markdown(memory.speaker) or ("you" if memory.role == Turn.Role.USER else "I")
        said = memory.text if memory.role == Turn.Role.USER else as_plain(memory.text)
        text = f"On {day_of(memory.said_at)} {who} said: “{as_markdown(clean_line(said))}”"
        ended = f" That held until {day_of(memory.held_until)}." if memory.held_until else ""
        paragraphs.append(text + ended)
    return Reply("\n\n".join(paragraphs), Turn.Mode.RECALLED, memories=tuple(memories))


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"
