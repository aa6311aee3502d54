"""What chat programs ask for beside a conversation: its title, its tags, or what to ask next.

A capable model is told to do these. For a small one, the embedder tells them from questions.
"""

from conversations.memory.reading.likeness import Examples
from ragchat.inference.embedder import EmbedderUnavailable

MAY_BE_A_CHORE = """

The user's chat program may ask for something about the conversation itself, such as a title, \
tags or questions to ask next. Give only that, in the form asked for, with no mark and no source."""
DO_THE_CHORE = "Do what the last message asks, in the form that it asks for, and add nothing."

_EXAMPLES = Examples(
    {
        "chore": (
            "Write a short title for this conversation",
            "Generate a concise title of a few words that sums up the chat history",
            "Generate a title based on the user's first message",
            "Give this chat a name",
            "Generate tags for the main themes of the chat history",
            "Suggest follow-up questions that the user might ask next in this conversation",
        ),
        "question": (
            "What is the title of this document?",
            "How do I rename or delete a chat?",
            "How long is chat history kept?",
            "What should the title of a report look like?",
        ),
    }
)
_ALIKE = 0.55
_END = 200  # characters; the request stands before or after the conversation that it quotes


def is_a_chore(message: str) -> bool:
    try:
        closest = _EXAMPLES.closest(list({message[:_END], message[-_END:]}))
    except EmbedderUnavailable:
        return False
    return any(kind == "chore" and likeness > _ALIKE for kind, likeness in closest)
