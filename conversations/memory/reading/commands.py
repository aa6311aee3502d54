"""Recognises requests to remember, to forget, and to say what is remembered."""

import re
from dataclasses import dataclass

from conversations.memory.reading.own_words import straightened

_LONGEST_COMMAND = 2000


@dataclass(frozen=True)
class Remember:
    statement: str


@dataclass(frozen=True)
class Forget:
    """With neither field set, it means whatever the person said last."""

    about: str = ""
    everything: bool = False


@dataclass(frozen=True)
class Recite:
    pass


def _pattern(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{w})" for w in wordings), re.IGNORECASE | re.DOTALL)


_POLITE = _pattern(
    r"(?:(?:hi|hey|hello|ok|okay|oh|also|and|so|now|actually|btw|by the way|thanks|sorry|please|pls"
    r"|plz|kindly|just|for future reference|(?P<asks>(?:can|could|would|will) (?:you|u))"
    r"|i(?: want| need|'?d like| would like) you to)\b[\s,.!:]*){0,6}"
)
_SIGN_OFF = _pattern(r"[, ] ?(?:please|pls|thanks|thank you|for me|for (?:later|next time))\Z")
_MEMORY = r"(?:your |my |the )?memor(?:y|ies)"
_KNOWN = r"(?:that )?(?:you(?:'ve| have)? (?:know|remember|learn(?:ed|t)|stored|saved|have|got))"
_RECITE = _pattern(
    r"(?:what|how much)(?: else| all| exactly| things| facts| info\w*| details)? (?:do|have|did) "
    r"(?:you|u)"
    r" (?:\w+ )?(?:know|remember|recall|learn\w*|stored?|saved?|have|hold|got) (?:about|of|on) me"
    r"(?: so far| now)?",
    r"what (?:do|have|can) (?:you|u) (?:remember(?:ed)?|memori[sz]ed)(?: so far)?",
    rf"(?:tell|show|list)(?: me)? (?:what|everything|all|the things) {_KNOWN} (?:about|of|on) me",
    r"(?:tell|show)(?: me)? what you remember",
    rf"(?:show|list)(?: me)?(?: all)? {_MEMORY}|what(?:'?s| is) in {_MEMORY}(?: about me)?",
    r"what memories do you have(?: (?:of|about) me)?|do you (?:know|remember) anything about me",
)
_FORGET_ALL = _pattern(
    rf"(?:forget|erase|delete|wipe) (?:everything|all|what)(?: {_KNOWN})? (?:about|on) me",
    rf"forget (?:everything|all)(?: {_KNOWN}| i(?:'ve| have)?(?: ever)? told you)"
    rf"|forget everything",
    r"(?:clear|wipe|erase|delete|reset|forget)(?: all)?(?: of)? (?:your|my) memor(?:y|ies)"
    r"(?: (?:of|about) me)?|forget (?:about )?me",
)
_FORGET_LAST = _pattern(
    r"(?:forget|(?:don'?t|do not) (?:remember|save|store)) "
    r"(?:that|this|(?:what|that) i(?: have|'ve)?"
    r" (?:just )?(?:said|told you|typed|wrote)|i (?:just )?(?:said|mentioned|told you) "
    r"(?:that|this)"
    r"|(?:my|that|the) last (?:message|thing|bit|one)(?: i said)?)",
    rf"(?:remove|delete|erase) (?:that|this) (?:from {_MEMORY}|memory)",
)
_FORGET = _pattern(
    r"(?:forget|stop remembering)"
    r"(?: (?:what|everything|anything|all) (?:i(?:'ve)? (?:said|told you)"
    r"|you know) about| (?:everything|anything) about| the fact that| about| that)?:? "
    r"(?P<about>.+)",
    rf"(?:remove|delete|erase) (?:the fact )?(?:that )?(?P<removed>.+) from {_MEMORY}",
    r"(?:remove|delete|erase) (?:the|your) (?:memory|fact) (?:that|about|of) (?P<memory>.+)",
)
# "Forget it" and "forget the table, just list them" change the subject.
_BRUSHES_OFF = _pattern(
    r"(?:about )?(?:it|that|this)\b(?! i\b).*|.*\b(?:instructions?|rules|prompt)\b.*|password.*",
    r"(?!i\b|my\b|im\b).*[,.;?!] .*|.*[,.;?!] (?:what|how|just|tell|show|let'?s|can|give)\b.*",
)
_REMEMBER = _pattern(
    r"(?:remember|memori[sz]e|(?:don'?t|do not|never) forget|(?:keep|bear) in mind|make a note"
    rf"|note(?: down)?(?= that (?:i|my)\b)|(?:save|add)(?: this)? to {_MEMORY})"
    r"(?: (?:this|that|the following)(?: about me)?(?=:)| for (?:later|next time|the future))?"
    r"(?P<marked>\s*[:,]| that\b(?!'))?\s+(?P<statement>.+)"
)
_REMEMBER_AFTER = _pattern(
    r"(?P<statement>(?:i|im|my)\b.+)[,.;!-] ?(?:please )?remember (?:that|this)"
)
_REMINISCES = _pattern(
    r"(?:when|what|where|who|how|why|which|if|whether|the time|me|time|it|anything|everything)\b",
    r"(?:that|this|things|one)\Z|to (?!always|never|call me|use|answer|reply|keep|address)",
)
_HAS_VERB = _pattern(r"\b(?:i|im|we|is|are|was|has|have|name's)\b")
_THEN_ASKS = _pattern(r"[.!,] (?=(?:what|how|where|which|who|can|could|is|are|do|does)\b[^.]*\Z)")


def command_in(message: str) -> Remember | Forget | Recite | None:
    if len(message) > _LONGEST_COMMAND:
        return None
    typed = message.strip()
    polite = _POLITE.match(straightened(typed))
    typed = typed[polite.end() if polite else 0 :].rstrip(".!? \n")
    typed = _SIGN_OFF.sub("", typed).rstrip(",.!? ")
    text = straightened(typed)
    if _RECITE.fullmatch(text):
        return Recite()
    if _FORGET_ALL.fullmatch(text):
        return Forget(everything=True)
    if _FORGET_LAST.fullmatch(text):
        return Forget()
    if found := _FORGET.fullmatch(text):
        about = found["about"] or found["removed"] or found["memory"]
        return None if _BRUSHES_OFF.fullmatch(about) else Forget(about)
    is_question = message.rstrip().endswith("?")
    return _remember(typed, is_question, is_request=bool(polite and polite["asks"]))


def _remember(typed: str, is_question: bool, *, is_request: bool) -> Remember | None:
    text = straightened(typed)
    found = _REMEMBER.fullmatch(text) or _REMEMBER_AFTER.fullmatch(text)
    if not found or _REMINISCES.match(found["statement"]):
        return None
    # With a question attached it is a question, and its facts are read like any others.
    if _THEN_ASKS.search(found["statement"]) or (is_question and not is_request):
        return None
    statement = typed[found.start("statement") : found.end("statement")].rstrip(",.;!- ")
    if statement.lower().startswith("to "):
        return Remember(statement[3:])
    # "Can you remember my name?" asks for a fact and gives none.
    is_marked = found.groupdict().get("marked")
    return Remember(statement) if is_marked or _HAS_VERB.search(statement) else None
