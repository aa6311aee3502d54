"""Finds the clauses that a person asserts: not asked, supposed, reported or joked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from conversations.memory.reading.own_words import QUOTATION, own_words

LONGEST_CLAUSE = 240

_GIVES_REASON = ("because ", " as ", "since ", "- ", "(", "; ", "—")
_SUBJECT = r"(?:i|im|ive|my|we|our|call me)\b"
_VERBS = (
    r"(?:also |now |still |only |never |don'?t |do not )?(?:am|live|work|have|speak|use|prefer"
    r"|manage|lead|run|own|drive|report|love|hate|like|need|want|joined|moved|started|commute|eat"
    r"|cycle|teach|study|play|hold|travel|cannot|can'?t)"
)
_ASKS = (
    r"(?:(?:can|could|should|would|will|shall|may|do|does|did|am|is|are|was|has)(?:n'?t)?"
    r" (?:i|you|u|we|there)|(?:what|how|where|which|who|why)(?:'?s| (?:is|are|do|does|can|should"
    r"|many|much|long|about))|whats|any (?:ideas?|tips|advice|options|suggestions))\b"
)
_SENTENCE = re.compile(
    r"(?:[^.!?。！？؟\n]|\.(?=\w)|(?<=\b(?:dr|mr|ms|st))\.|(?<=\bmrs)\.)+[.!?。！？؟]*",
    re.IGNORECASE,
)
_BREAK = re.compile(
    rf",? (?P<joined>and|or|but)(?: also| then)? (?={_SUBJECT}|{_VERBS} |{_ASKS})"
    r"|(?:, | )(?:but|because|cos|although|though|which means|so(?! (?:much|many|far)\b)) "
    rf"|,? (?:as|since) (?={_SUBJECT})|[;:] | [-–—] |—| \(|\)|，"
    rf"|(?<!yesterday)(?<!today)(?<!ago)(?<!st week)(?<!xt week), "
    rf"(?={_SUBJECT}|{_ASKS}|(?:and|please|if|when|which|it|that|this|the|she|he|they|is|are|can"
    r"|does|just|give|tell|show|find|send|thanks|keep|based|working|living|not sure|need|want"
    r"|looking|wondering)\b)"
    rf"| (?={_ASKS}|and (?:thinking|wondering|was|would|looking|trying) |if (?:that|it) "
    rf"(?:matters|helps|makes)|please |pls )"
    r"|(?P<runs_on> )(?=(?:i live|i work|i'?m|i am|my name)\b)",
    re.IGNORECASE,
)
_COMMA = re.compile(rf"{_BREAK.pattern}|, ", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"(?:\W|\d[.)] |(?:hi|hello|hey|hiya|there|(?:good )?morning(?=[,!])|thanks|thank you"
    r"|cheers|ok|okay"
    r"|yes|yeah|yep|no(?=,| i\b)|nope|oh|ah|um|well|so|and|but|also|plus|actually|anyway"
    r"|sorry|btw|fyi"
    r"|just(?= fyi| to )|to (?:be clear|clarify|let you know)|fwiw|tbh|ftr|right|alright"
    r"|afternoon(?=[,!])|evening(?=[,!])|as you know|currently|luckily"
    r"|ps|by the way|just so you know|for (?:context|reference|the record|info|background)|now"
    r"|honestly|personally|unfortunately|sadly|basically|these days|nowadays|correction|update"
    r"|(?:good|big) news|heads up|because|since(?= i\b)|as(?= i\b)|given(?: that)?|please|pls"
    r"|(?:remember|note|(?:keep|bear) in mind|don'?t forget|you should know)(?: that)?)\b){0,30}",
    re.IGNORECASE,
)
# With no punctuation, only one statement about oneself is trusted to run into another.
_RUNS_ON = re.compile(
    rf"(?>{_LEAD_IN.pattern})(?:i'?m|i am|i live|i work|my name|call me)\b.{{1,60}}"
    r"(?<!that)(?<!where)(?<!why)(?<!how)(?<!what)(?<!who)(?<!when)(?<!sure)(?<!ing)",
    re.IGNORECASE,
)
_LEAD_OUT = re.compile(
    r"(?:\W{1,3}(?:btw|by the way|fyi|thanks|cheers|tbh|please|though|too|as well"
    r"|actually))*[^\w+#%\"]*\Z",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"(?:what|whats|how|where|which|who|why|can(?!'t)|could|should|would|will|shall|does|did|is"
    r"|are|were"
    r"|was|(?:do|am|have) (?:i|you|we)|any|tell me|wo|wie|warum|est-ce|où|pourquoi|dónde|cómo)\b",
    re.IGNORECASE,
)
# Worded as a question, but "can you call me Jo?" is a preference.
_STANDING_REQUEST = re.compile(
    r"(?:can|could|would|will) (?:you|u) (?:please )?"
    r"(?=always |call me |.{0,80}\b(?:from now on|in future|going forward))",
    re.IGNORECASE,
)
# The rest of the sentence hangs on these.
_NOT_ASSERTED = re.compile(
    r"^(?:if|unless|when|whenever|once|until|in case|maybe|perhaps|apparently|supposedly|wenn|falls"
    r"|si|se)\b|\b(?:if|unless|whether|wish|might|as though|one day|dream(?:t|ed)|according to"
    r"|says?|said"
    r"|saying|told|tells?|wrote|claims|claimed|thinks?|thought|guess|reckons?|assume[sd]"
    r"|heard|asked"
    r"|asks|states|shows|believes|not (?:true|sure)|doubt|wonder\w*|hope|lied|joked|sagte?|dit|dijo"
    r"|(?:an?|the|this) (?:line|phrase|sentence|clause|wording|slogan|quote|box)(?! manager)"
    r"|reads)\b",
    re.IGNORECASE,
)
_IN_DOUBT = re.compile(
    r"\b(?:lol|lmao|rofl|ha(?:ha)+|yeah right|as if|said no one|(?:he|she|they) "
    r"(?:said|says|wrote))\b"
    r"|[🙄😂🤣😜🤡🙃]|, (?:right|correct|yes|no|(?:do|are|am)n'?t i)\?|\bor (?:do|am) i\?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    quote: str
    # "I live in Leeds and work at Acme" leaves its second "I" unsaid.
    continues_i: bool


def asserted_clauses(message: str) -> list[Clause]:
    return [
        clause
        for sentence in _SENTENCE.finditer(own_words(message))
        if not _IN_DOUBT.search(sentence[0])
        for clause in _clauses(message, sentence[0], sentence.start())
    ]


def _clauses(message: str, sentence: str, offset: int) -> Iterator[Clause]:
    is_question = any(mark in sentence for mark in "?？؟")
    after_i = after_question = False
    for start, end, is_joined in _pieces(sentence, _COMMA if is_question else _BREAK):
        lead_in = _LEAD_IN.match(sentence, start, end)
        start = lead_in.end() if lead_in else start
        words = sentence[start:end]
        if _NOT_ASSERTED.search(words):
            return
        asks = bool(_QUESTION.match(words)) or (is_question and end == len(sentence))
        if request := _STANDING_REQUEST.match(words):
            start, asks = start + request.end(), False
        after_question = asks or (after_question and (is_joined or sentence[start - 2] != ","))
        if after_question and not asks and sentence.endswith(_GIVES_REASON, 0, start):
            after_question = False
        if after_question or QUOTATION in words or not 0 < len(words) <= LONGEST_CLAUSE:
            after_i = False
            continue
        end = start + len(_LEAD_OUT.sub("", sentence[start:end], count=1))
        if start < end:
            quote = message[offset + start : offset + end]
            yield Clause(offset + start, offset + end, quote, after_i)
        after_i = after_i if not re.match(_SUBJECT, words, re.I) else words[0] in "iI"


def _pieces(sentence: str, breaks: re.Pattern[str]) -> Iterator[tuple[int, int, bool]]:
    start, is_joined = 0, False
    for found in breaks.finditer(sentence):
        if found["runs_on"] and not _RUNS_ON.fullmatch(sentence, start, found.start()):
            continue
        yield start, found.start(), is_joined
        start, is_joined = found.end(), bool(found["joined"])
    yield start, len(sentence), is_joined
