"""Fills in what an English follow-up points at, where the last answer makes that certain enough."""

import re
from collections.abc import Sequence

from knowledge.search.sentences import split_sentences

_POINTS_BACK = re.compile(
    r"^\W*(?:and|but|so|or|also|then|what about|how about|what if|yes|no|ok|okay|even)\b"
    r"|\b(?:(?-i:[Ii]t|its)|they|them|their|those|these|that|this|he|she|his|her|ones?|same|too"
    r"|else|instead|as well)\b",
    re.IGNORECASE,
)
_QUANTITY = re.compile(
    r"(?P<quantity>[$€£]\s?\d+(?:[,.]\d+)*|\b(?:\d+(?:[,.:]\d+)*|one|two|three|four|five|six|ten)"
    r"(?:\s?%| ?[ap]m\b|(?: working| business)? (?:[a-z]{2,}s|day|week|month|year|hour)\b))",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    rf"\b(?:within|up to|until|for|first|under|lasts?) {_QUANTITY.pattern}", re.IGNORECASE
)
_COMPARED = re.compile(
    r"\b(after|before|beyond|past|over|under|above|below|than) (?:that|this|then)\b(?=\W*$|,)",
    re.IGNORECASE,
)
_PLACES = {
    "first": 0, "1st": 0, "former": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2,
    "fourth": 3, "4th": 3, "fifth": 4, "5th": 4, "last": -1, "latter": -1,
}  # fmt: skip
_ORDINAL = re.compile(
    rf"\bthe ({'|'.join(_PLACES)})(?: (?:one|option|item|of (?:those|these|them))\b|(?=\W*$))"
    r"|\bthe (former|latter)\b",
    re.IGNORECASE,
)
_ORDINAL_NOUN = re.compile(rf"\bthe ({'|'.join(_PLACES)}) ([a-z]{{3,}})\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"^\s*(?:[-*•]|\d{1,2}\\?[.)])\s+(.+)", re.MULTILINE)
_LAST_JOIN = re.compile(r",? (?:and|or) ")
_AFTER_A_NAME = re.compile(r"[:(]| [-–—] |, | (?:is|are|has|have|costs?|lasts?) ")
_ITEM_WORDS = 6


def leans_on_history(question: str) -> bool:
    return len(question.split()) <= 3 or bool(_POINTS_BACK.search(question))


def resolve_comparison(question: str, answer: str) -> tuple[str, str]:
    """Gives "after that" the answer's figure. Also returns the sentence whose limit it passes."""
    if not _COMPARED.search(question):
        return question, ""
    for pattern in (_LIMIT, _QUANTITY):
        for sentence in split_sentences(answer):
            if figure := pattern.search(sentence):
                resolved = _COMPARED.sub(rf"\1 {figure['quantity']}", question)
                return resolved, sentence if pattern is _LIMIT else ""
    return question, ""


def resolve_ordinal(question: str, answers: Sequence[str]) -> str:
    """Puts the second item of a list in place of "the second one". The latest answer is first."""
    for answer in answers:
        ordinal = _ORDINAL.search(question) or _ordinal_of_listed_noun(question, answer)
        if ordinal and (items := _listed(answer)):
            place = _PLACES[(ordinal[1] or ordinal[2]).lower()]
            if place < len(items):
                return question[: ordinal.start()] + items[place] + question[ordinal.end() :]
    return question


def _ordinal_of_listed_noun(question: str, answer: str) -> re.Match[str] | None:
    """ "The second plan" points into an answer about plans; "the second floor" does not."""
    match = _ORDINAL_NOUN.search(question)
    return match if match and f"{match[2].lower()}s" in answer.lower() else None


def _listed(answer: str) -> list[str]:
    if len(items := _LIST_ITEM.findall(answer)) > 1:
        return [_name_of(item) for item in items]
    lists = [_listed_in(sentence) for sentence in split_sentences(answer)[:3]]
    return max(lists, key=len, default=[])


def _listed_in(sentence: str) -> list[str]:
    _, colon, listing = sentence.rstrip(".!").rpartition(": ")
    items = [item.strip() for item in re.split(r"[;,] (?:and |or )?", listing)]
    if not re.search(r"[;,] (?:and|or) ", listing):
        *before, last = _LAST_JOIN.split(items[-1])
        if not before and not colon:
            return []
        items[-1:] = [" and ".join(before), last] if before else [last]
    if not colon:  # the first item begins with the sentence's own opening words
        items[0] = " ".join(items[0].split()[-len(items[1].split()) :])
    return [_name_of(item) for item in items] if len(items) > 1 else []


def _name_of(item: str) -> str:
    name = _AFTER_A_NAME.split(item.replace("*", ""), maxsplit=1)[0]
    return " ".join(name.split()[:_ITEM_WORDS]).rstrip(".")
