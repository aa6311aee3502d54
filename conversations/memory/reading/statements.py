"""Finds what people say of themselves, where no model does. The patterns are English ones."""

import re

from knowledge.search.sentences import split_sentences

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
_PLEASANTRY = re.compile(rf"(?:(?:{_HELLO}|{_THANKS})\b\W*){{1,8}}", re.IGNORECASE)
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
_ASKS = re.compile(
    r"[^,，]*[?？]|(?:who|what|where|which|why|how|can|do|does|is|tell me)\b[^,.!]*", re.IGNORECASE
)
CLAUSE_JOINT = re.compile(r",? (?:and|but) (?=(?:i|im|my)\b)|, ", re.IGNORECASE)
_ONESELF = re.compile(r"\b(?:i|im|ive|my|me|mine|we|our)\b", re.IGNORECASE)


def is_about_oneself(text: str) -> bool:
    return bool(_ONESELF.search(text))


def without_oneself(text: str) -> str:
    return " ".join(_ONESELF.sub("", text).split())


def only_asks(message: str) -> bool:
    """Whether it is nothing but plain questions, with no aside that might tell something."""
    return all(map(_ASKS.fullmatch, split_sentences(message[:2000])))


def is_pleasantry(message: str) -> bool:
    return len(message) < 200 and bool(_PLEASANTRY.fullmatch(message.replace("’", "'")))


def only_tells(message: str) -> bool:
    message = message.replace("’", "'")
    return bool(statements_in(message)) and not _WANTS_SOMETHING.search(message)


def statements_in(message: str) -> list[str]:
    """The sentences in which people say something of themselves."""
    sentences = split_sentences(message[:2000])
    return [s for s in sentences if _FIRST_PERSON.match(s) and not s.endswith(("?", "？"))]
