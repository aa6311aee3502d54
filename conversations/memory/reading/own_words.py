"""Blanks out the parts of a message that are not the person speaking as themselves."""

import re

# A longer message is a document, perhaps with a line of the person's own before or after it.
_LONGEST_TYPED = 2500
_LONGEST_COVER_NOTE = 500
QUOTATION = "\ufffc"

_STRAIGHT = str.maketrans("’‘ʼ“”„«»「」\u00a0\r", '\'\'\'"""""""  ')
_BLOCKS = re.compile(
    r"(```|~~~|\"\"\")(?s:.*?)(?:\1|\Z)|^(?: {0,3}(?:>|#|//|--|\|)| {4}|\t).*"
    r"|^.*(?:[{};] {0,3}$|\w\(['\"]| = |</\w).*",
    re.MULTILINE,
)
_QUOTED = re.compile(r"(?<!\d)\"[^\"]*(?:\"|\Z)|`[^`\n]*`|(?<!\w)'\w(?:[^'\n]|'(?=\w)){0,300}'")
_REWORK = (
    r"translat\w+|proof-?read|re-?write|rephrase|reword|paraphrase|summari[sz]e|polish|edit"
    r"|correct|improve|shorten|critique|analy[sz]e|review|check|fix|tidy(?: up)?|read|reply to"
    r"|respond to|übersetze?|tradui[st]e?z?|traduce"
)
_TEXTS = (
    r"e-?mail|message|letter|text|note|bio|draft|post|essay|story|poem|sentence|paragraph|review"
    r"|transcript|ticket|cv|profile|script|lyrics|reply|complaint|example|template|intro"
)
# A colon introduces someone else's text, unless it comes after one of these.
_OWN_HEADINGS = (
    r"question|quick one|thing|things|context|background|about me|myself|fyi|btw|ps|update|news"
    r"|correction|reference|record|info|remember(?: this| that)?|mind|note|know|way|also|up"
    r"|situation"
)
# Whatever follows one of these is someone else's, or is made up.
_HANDS_OVER = re.compile(
    "|".join(
        (
            r"^(?:from|to|subject|sent|cc|customer|user|agent|interviewer) ?:",
            r"^(?:dear \w|(?:hi|hello|hey) (?:all|team|everyone|folks),? *$|-{3}|begin forwarded)",
            r"^\W{0,2}\d\d?:\d\d\b",
            rf"\b(?:{_REWORK}) (?:this|these|the following|the (?:text |one )?below)\b",
            rf"(?:^|(?<=[.?!] ))(?![^.?!:\n]{{0,80}}\b(?:{_OWN_HEADINGS}) ?:)"
            r"[^.?!:\n]{2,120}:(?=\s)",
            rf"\b(?:{_REWORK}|turn|make|convert|put|format) "
            rf"(?:this|these|it)\b[^.?!\n]{{0,50}}[-–—] ",
            rf"\b(?:{_TEXTS})s? (?:below|follows)\b|\b(?:dummy|fake|fictional|made.up|persona)\b",
            rf"\b(?:here(?:'s| is)|below is|this is|i got|i received) "
            rf"(?:\w+ ){{1,3}}(?:{_TEXTS})\b",
            r"\b(?:here(?:'s| is)|this is|look at) what (?!i\b)"
            r"|\b(?:wrote|sent(?: me)?|says|said) this\b",
            rf"\b(?:write|draft|compose|make up|invent) (?:me )?an? (?:\w+ ){{0,2}}(?:{_TEXTS})"
            r" (?:that|where|in which|saying|as|from)\b",
            r"\b(?:pretend|role-?\s?play\w*|let'?s (?:say|play|assume)|hypothetical\w*|in character"
            r"|for the sake of|in (?:this|my|the) (?:story|game|novel|scenario)|how (?:do|would)"
            r" (?:you|i) say|stell dir vor|angenommen|supposons|imagina)\b",
            r"(?:^|(?<=[.?!,:] ))(?:now |ok |just |please )?(?:imagine|suppose|supposing"
            r"|assum(?:e|ing)"
            r"|say (?:i|my|we|that)|act (?:as|like)|you(?: are|'re) (?:now|my|an?)|translate"
            r"|scenario)\b",
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)
# These disown whatever came before them.
_TAKES_BACK = re.compile(
    rf"\b(?!check|read|review)(?:{_REWORK}) "
    r"(?:the above|(?:that|it) (?:in|into|to|for)\b|this[^:\n]{0,30}\s*\Z)"
    r"|\b(?:just|only) (?:kidding|joking)|\bjk\b|/s\b|\bnot really\W*\Z|\bonly a joke"
    r"|\bsaid no.?(?:one|body)|[.!] (?:not|yeah right|as if|lol)\W*\Z"
    r"|\b(?:is (?:this|that)(?: sentence)? (?:grammatical|correct english|good english))"
    r"|^(?:(?:kind|best|warm) regards|regards|yours \w+|sincerely|best wishes),? *$",
    re.IGNORECASE | re.MULTILINE,
)


def straightened(text: str) -> str:
    """Plain quotation marks, with every character left in its place."""
    return text.translate(_STRAIGHT)


def own_words(message: str) -> str:
    """What is kept stays in its place, so that quotes can be cut from the message."""
    text = _BLOCKS.sub(_blank, _cover_notes(straightened(message))).rstrip()
    text = _QUOTED.sub(_unless_a_name, text)
    if handover := _HANDS_OVER.search(text):
        rest = text[handover.start() :]
        refers_back = _TAKES_BACK.match(rest)
        return "" if refers_back else text[: handover.start()]
    return "" if _TAKES_BACK.search(text) else text


def _cover_notes(text: str) -> str:
    if len(text) <= _LONGEST_TYPED:
        return text
    first, last = text.partition("\n")[0], text.rstrip().rpartition("\n")[2]
    head = first if len(first) <= _LONGEST_COVER_NOTE else ""
    # A document's own last line is not a question, and is not the person's.
    tail = last if len(last) <= _LONGEST_COVER_NOTE and "?" in last and last != first else ""
    return head + "\n" * (len(text.rstrip()) - len(head) - len(tail)) + tail


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0])


def _unless_a_name(found: re.Match[str]) -> str:
    is_name = re.fullmatch(r"\W[\w-]{1,30}(?: [A-Z][\w-]{1,30})?\W", found[0])
    return found[0] if is_name else QUOTATION * len(found[0])
