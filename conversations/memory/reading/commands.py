"""Recognises requests about memory itself: plain ones by rule, and others by their likeness."""

import re
from contextlib import suppress
from dataclasses import dataclass

from conversations.memory.reading.claims import Reading
from conversations.memory.reading.likeness import Examples
from conversations.memory.reading.own_words import own_words
from knowledge.search.sentences import split_sentences
from ragchat.inference.embedder import EmbedderUnavailable

_LONGEST_COMMAND = 2000
_LONGEST_GUESSED = 160


@dataclass(frozen=True)
class Remember:
    statement: str
    reading: Reading = Reading()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True)
class Forget:
    """With neither `about` nor `everything`, it means whatever was said last."""

    about: str = ""
    everything: bool = False
    is_sure: bool = True


@dataclass(frozen=True)
class Recite:
    pass


@dataclass(frozen=True)
class Confirm:
    """The reply to "shall I forget this?"."""

    forgets: bool


Command = Remember | Forget | Recite | Confirm


def _pattern(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{w})" for w in wordings), re.IGNORECASE | re.DOTALL)


_POLITE = _pattern(
    r"(?:(?:ok|okay|oh|and|now|actually|please|kindly|just|(?P<asks>(?:can|could) (?:you|u)))"
    r"\b[\s,.!]*){0,4}"
)
_SIGN_OFF = _pattern(r"[, ] ?(?:please|thanks)\Z")
_ERASE = r"(?:forget|erase|delete|remove|wipe|clear)"
_TOLD = r"(?:what|everything|anything|all)(?: (?:I|you)(?:'ve)?(?: \w+){1,3}?)?"
_RECITE = _pattern(r"(?:tell me )?what (?:do )?you (?:know|remember) about me|what do you remember")
_FORGET_ALL = _pattern(
    rf"{_ERASE} (?:{_TOLD} about me|(?:your|my) memory)",
    r"forget (?:everything|all)(?: (?:I|you)(?:'ve)?(?: (?!about\b)\w+){1,3})?",
)
_FORGET_LAST = _pattern(r"forget (?:that|this|what I (?:just )?(?:said|told you))")
_FORGET = _pattern(
    rf"{_ERASE} (?:what|everything|anything|all) (?:I|you)(?:'ve)?(?: \w+){{1,3}}? about (.+)",
    rf"{_ERASE} (.+) from (?:your |my )?memory",
    # Not "forget it", or "forget the table, just list them", which change the subject.
    r"forget (?:(?!that )(?:\w+ ){0,2}about |that )(?!it\b)([^,;?]+)",
    r"forget ((?:my|I|where|who|what|when|which)\b[^,;?]+)",
)
_REMEMBER = _pattern(
    r"(?:remember|don'?t forget)(?: this:|:| that(?= \w+ )| (?=I\b|my \S+ ))\s*(.+)"
)
_YES, _NO = (
    _pattern(r"y|yes\W*(?:forget \w+|please|do it)?"),
    _pattern(r"no?\W*(?:keep \w+|thanks)?"),
)


_OPENINGS = Examples(
    {
        True: (
            "forget what I told you",
            "erase the thing",
            "delete",
            "stop remembering",
            "do not keep",
            "no need to store",
            "no need to hold on to",
            "I would rather you did not remember",
            "get rid of that",
            "do not remember that",
            "remove that from your memory",
            "pretend I did not say that",
            "that is off the record",
        ),
        False: (
            "remember",
            "remind me",
            "keep",
            "do not use",
            "I do not remember",
            "I forgot",
            "I deleted",
            "I lost",
            "I need to delete",
            "I did not say that",
            "I do not need that",
            "never mind",
            "forget it",
        ),
    }
)
_ALIKE = 0.47
_SUBJECT = _pattern(r"\b(?:(?=my |which |who |where |what (?!I )|that I )|about )")
_OUT_OF = _pattern(r" (?:from|off|out of) .+")
_POINTS_BACK = _pattern(r"\b(?:that|this|it)\b")
_ASKS = _pattern(r"(?:how|what|when|where|who|why)", r"(?:can|could|do|should) (?:I|we)\b")
_MOST_CLAUSES = 3


def command_in(message: str) -> Remember | Forget | Recite | None:
    if len(message) > _LONGEST_COMMAND:
        return None
    start, end, is_request = _bounds(message)
    text = own_words(message)[start:end]
    if _RECITE.fullmatch(text):
        return Recite()
    if _FORGET_ALL.fullmatch(text):
        return Forget(everything=True)
    if _FORGET_LAST.fullmatch(text):
        return Forget()
    if (found := _FORGET.fullmatch(text)) and len(split_sentences(text)) == 1:
        return Forget(_group(found, message[start:end]))
    # With a question attached it is a question, and its facts are read like any others.
    if (found := _REMEMBER.fullmatch(text)) and ("?" not in message or is_request):
        return Remember(_group(found, message[start:end]))
    return None


def confirmation_in(message: str) -> Confirm | None:
    start, end, _ = _bounds(message)
    text = message[start:end]
    return (
        Confirm(bool(_YES.fullmatch(text))) if _YES.fullmatch(text) or _NO.fullmatch(text) else None
    )


def likely_forget(message: str) -> Forget | None:
    """Its subject would outweigh the request, so only what leads up to that is compared."""
    clauses = re.split(r"[,.;!\0]+", own_words(message)) if len(message) <= _LONGEST_GUESSED else []
    subjects = {}
    for clause in (each[slice(*_bounds(each)[:2])] for each in clauses[:_MOST_CLAUSES]):
        opening, *subject = _SUBJECT.split(clause, maxsplit=1)
        if opening.strip() and (subject or _POINTS_BACK.search(clause)) and not _ASKS.match(clause):
            subjects[opening.strip()] = "".join(subject)
            if frame := _OUT_OF.search(clause) if subject else None:  # "take my … off your list"
                subjects[f"{opening}that{frame[0]}"] = _OUT_OF.sub("", subject[0])
    with suppress(EmbedderUnavailable):
        judged = _OPENINGS.closest(list(subjects))
        for about, (forgets, likeness) in zip(subjects.values(), judged, strict=True):
            if forgets and likeness >= _ALIKE:
                return Forget(about, is_sure=False)
    return None


def _bounds(message: str) -> tuple[int, int, bool]:
    """Of what is left without the courtesies, and whether it began with "can you"."""
    polite = _POLITE.match(message, len(message) - len(message.lstrip()))
    assert polite  # it matches nothing too
    end = len(_SIGN_OFF.sub("", message.rstrip(".!? \n")).rstrip(",.!? "))
    return polite.end(), end, bool(polite["asks"])


def _group(found: re.Match[str], typed: str) -> str:
    return typed[slice(*found.span(found.lastindex or 0))]
