"""Tells messages that are no search from those that are, where no capable model reads them.

The embedder compares a message with a few examples of each purpose, so other words will do.
"""

from enum import StrEnum

from conversations.memory.reading.likeness import Examples
from conversations.memory.reading.statements import is_pleasantry
from ragchat.inference.embedder import EmbedderUnavailable


class Purpose(StrEnum):
    SEARCH = "search"
    GREETING = "greeting"
    THANKS = "thanks"
    ABOUT_ASSISTANT = "about_assistant"
    REWORDING = "rewording"
    OVERVIEW = "overview"
    LISTING = "listing"
    CATCHING_UP = "catching_up"


_EXAMPLES = Examples(
    {
        Purpose.GREETING: ("Hello", "Hi there", "Good morning", "Hey, how are you?"),
        Purpose.THANKS: ("Thank you", "Thanks, that helps", "OK, got it", "Great", "Goodbye"),
        Purpose.ABOUT_ASSISTANT: ("Who are you?", "What can you do?", "Are you an AI?", "Help"),
        Purpose.REWORDING: (
            "Say that more simply",
            "Can you explain that in other words?",
            "Make your answer shorter",
            "Put that in a table",
            "Give me that as bullet points",
            "Translate that into another language",
            "Say it in French",
            "Say that again",
            "What did I just ask?",
            "Summarise our conversation",
        ),
        Purpose.OVERVIEW: (
            "Summarise this",
            "Summarise the file",
            "What is this document about?",
            "What are the key points of this document?",
            "What does it say?",
            "Show me this file",
            "tl;dr",
        ),
        Purpose.LISTING: (
            "Which documents do you have?",
            "List all the files",
            "What docs are there?",
            "What files are there?",
            "Show me the list of documents",
            "What has been uploaded?",
        ),
        Purpose.CATCHING_UP: (
            "Where did we leave off?",
            "Where were we?",
            "How far have we got?",
            "What have we done so far?",
            "Catch me up on this project",
        ),
    }
)
_LIKE_QUESTIONS = (Purpose.LISTING, Purpose.OVERVIEW, Purpose.CATCHING_UP)
_ALIKE = 0.6
_FAINTLY_ALIKE = 0.35
_UNRELATED = 0.15
_LONGEST = 100


def purpose_of(message: str, closest_passage: float) -> Purpose:
    """A passage that is closer to the message than any example is what it asks about."""
    if not any(map(str.isalnum, message)):
        return Purpose.THANKS
    if len(message) > _LONGEST:
        return Purpose.SEARCH
    try:
        ((purpose, likeness),) = _EXAMPLES.closest([message])
    except EmbedderUnavailable:
        return Purpose.SEARCH
    enough = max(_ALIKE, closest_passage)
    if closest_passage < _UNRELATED and purpose not in _LIKE_QUESTIONS:
        enough = _FAINTLY_ALIKE  # a search would find nothing either
    return purpose if likeness > enough or is_pleasantry(message) else Purpose.SEARCH
