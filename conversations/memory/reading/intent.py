"""Tells questions of fact from the other things people type. The patterns are English ones."""

import re
from enum import StrEnum

from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of


class Intent(StrEnum):
    QUESTION = "question"
    GREETING = "greeting"
    THANKS = "thanks"
    ABOUT_ASSISTANT = "about_assistant"
    ABOUT_SELF = "about_self"
    ABOUT_CONVERSATION = "about_conversation"


def _only(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?:{phrases})\b\W*){{1,8}}", re.IGNORECASE)


_HELLO = (
    r"hi|hello|hey|hiya|howdy|greetings|good (?:morning|afternoon|evening|day)|there|again"
    r"|how are you(?: doing| today)?|how's it going|nice to meet you|hallo|hola|bonjour|ciao"
    r"|你好|こんにちは"
)
_THANKS = (
    r"thanks?(?: you)?|thx|cheers|many thanks|a lot|so much|very much|for (?:the|your) help"
    r"|ok(?:ay)?|great|perfect|cool|nice|good|awesome|got it|i see|understood|all ?right"
    r"|that(?:'s| is| was) (?:all|(?:very |really )?(?:helpful|great|clear))|that helps"
    r"|makes sense|(?:good)?bye|see you|good night|never ?mind|danke|merci|gracias|谢谢|ありがとう"
)
_GREETING = _only(_HELLO)
_THANKING = _only(_THANKS)
_ABOUT_ASSISTANT = _only(
    rf"{_HELLO}|(?:who|what) are you|what(?:'s| is) your name|what can you (?:do|help(?: me)? with)"
    r"|how (?:do you work|can you help(?: me)?)|are you (?:an? )?(?:ai|human|bot|robot|real)"
    r"|can you help(?: me)?|help(?: me)?"
)
_FIRST_PERSON = re.compile(
    rf"\W*(?:(?:{_HELLO}|{_THANKS}|by the way|btw|actually|also|and|well|so|just so you know|fyi)"
    r"\b\W+){0,3}(?:i|my|we|our|call me|(?:please )?(?:remember|note) (?:that|this|i|my))\b",
    re.IGNORECASE,
)
_WANTS_SOMETHING = re.compile(
    r"[?？]|\b(?:need|want|wonder\w*|looking for|like to|trying to|can't|cannot|won't|doesn't"
    r"|interested|curious|mean|meant|asking|how|what|which|whether|why|tell me|help|lost"
    r"|forgot\w*|error)\b",
    re.IGNORECASE,
)
# A request made of these words alone brings no subject of its own.
_REWORKING = frozenset(
    terms_of(
        """say put explain rephrase reword rewrite repeat restate summarise summarize summary
        recap translate shorten simplify simple simply simpler short shorter briefly brief
        concise elaborate expand clarify clearer clearly continue format table bullet bullets
        list example detail details understand mean sure tldr tl dr rest ask asked said told
        discuss discussed talk talked conversation chat question answer message"""
    )
)
_LANGUAGES = (
    "english french german spanish italian portuguese dutch chinese japanese korean arabic hindi "
    "russian polish"
)
_FILLER = frozenset(
    terms_of(
        """make give write turn show go keep use try way words terms language plain bit little less
        one two three five sentence paragraph line point step like differently formal last first
        previous earlier far above everything really exactly thanks sorry kindly child year
        old """
        + _LANGUAGES
    )
)
_FOLLOWS_ON = _only(
    r"why|really|more|go on|tell me more|again|and|how so|please|yes|no|sure"
    r"|make it longer"
    rf"|in (?:{_LANGUAGES.replace(' ', '|')})"
)


def intent_of(message: str) -> Intent:
    message = message.replace("’", "'")
    if len(message) < 200:
        if _GREETING.fullmatch(message):
            return Intent.GREETING
        if _THANKING.fullmatch(message) or not any(map(str.isalnum, message)):
            return Intent.THANKS
        if _ABOUT_ASSISTANT.fullmatch(message):
            return Intent.ABOUT_ASSISTANT
        terms = set(terms_of(message))
        if (terms & _REWORKING and terms <= _REWORKING | _FILLER) or _FOLLOWS_ON.fullmatch(message):
            return Intent.ABOUT_CONVERSATION
    if statements_in(message) and not _WANTS_SOMETHING.search(message):
        return Intent.ABOUT_SELF
    return Intent.QUESTION


def statements_in(message: str) -> list[str]:
    """The sentences in which people say something of themselves."""
    sentences = split_sentences(message[:2000])
    return [s for s in sentences if _FIRST_PERSON.match(s) and not s.endswith(("?", "？"))]
