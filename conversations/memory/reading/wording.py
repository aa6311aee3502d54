"""Turns a clause, however it was typed, into plain statements that stand alone."""

import re

from conversations.memory.reading.own_words import straightened
from conversations.memory.reading.vocabulary import COUNT, DIETS, JOB

_SPELLED_OUT = {
    r"\bi'm\b|^im\b": "I am",
    r"\bi'?ve\b": "I have",
    r"\bi'd(?= (?:rather|like|love|prefer))|^id(?= (?:rather|like|love|prefer))": "I would",
    r"\bi'll\b": "I will",
    r"^i\b|(?<= )i(?= (?:am|have|was|do|need|can|work|live|get)\b)": "I",
    r"\bwe're\b": "we are",
    r"\bwe've\b": "we have",
    r"\bcan'?t\b": "cannot",
    r"\b(do|does|did|is|are|have)n'?t\b": r"\1 not",
    r"^(?:my|the) name'?s\b": "My name is",
    r"^(I|we) have got\b": r"\1 have",
    rf"^(yesterday|today|(?:last|this|next) \w+|{COUNT} \w+ ago),? ((?:I|we) .+)": r"\2 \1",
    r"\banymore\b": "any more",
    r"^been (?=\w+ing\b|at |with )": "I have been ",
    r"^(?:just|recently) (?=moved|joined|started|got promoted)": "I just ",
    rf"^({DIETS}) here$": r"I am \1",
    rf"^({JOB}) here$": r"I am a \1",
    r"^(?:every(?:one|body)|(?:most )?people|(?:my )?friends) calls? me ": "I go by ",
    r"^(?:this is|it's) (?=(?-i:[A-Z][a-z]+) (?:here|from))": "I am ",
    r"^((?-i:[A-Z][a-z]+))( from [\w ]{2,40})? here$": r"I am \1\2",
    r"^based in ": "I am based in ",
    r"^allergic to ": "I am allergic to ",
    rf"^(?:as an? )(?=(?:{JOB}|{DIETS})$)(?=[aeiou])": "I am an ",
    rf"^(?:as an? )(?=(?:{JOB}|{DIETS})$)": "I am a ",
}
_UNSAID_I = re.compile(
    r"(?:also |now |still |only |never |do not )?(?:am|live|work|have|speak|use|prefer|manage|lead"
    r"|run|own|drive|report|love|hate|like|joined|moved|started|commute|eat|cycle|teach|study|play"
    r"|hold|travel|cannot) "
)
_EMPLOYER = r"(?!home|night|heart|work|the moment|present|a |an |now)[\w&' .-]+?"
# Jobs and employers change apart, so each is a statement of its own.
_TWO_IN_ONE = {
    rf"I (?P<verb>(?:am|work as) (?:now )?(?:an?|the) {JOB}) (?P<at>(?:at|for) {_EMPLOYER})": (
        r"I \g<verb>",
        r"I work \g<at>",
    ),
    rf"I (?P<verb>(?:now |currently )?work) (?P<at>(?:at|for) {_EMPLOYER}),? (?P<job>as an? .+)": (
        r"I \g<verb> \g<at>",
        r"I \g<verb> \g<job>",
    ),
    r"I am (?P<name>(?-i:[A-Z])\w+),? (?P<rest>(?:from|an?|the|in) .+)": (
        r"I am \g<name>",
        r"I am \g<rest>",
    ),
}


def plainly(words: str, *, continues_i: bool = False) -> str:
    text = " ".join(straightened(words).split())
    for typed, plain in _SPELLED_OUT.items():
        text = re.sub(typed, plain, text, flags=re.IGNORECASE)
    if continues_i and _UNSAID_I.match(text):
        text = f"I {text}"
    elif continues_i and re.match(r"(?:living|working) ", text):
        text = f"I am {text}"
    return text[:1].upper() + text[1:]


def taken_apart(statement: str) -> list[str]:
    for pattern, parts in _TWO_IN_ONE.items():
        if found := re.fullmatch(pattern, statement, re.IGNORECASE):
            return [found.expand(part) for part in parts]
    return [statement]
