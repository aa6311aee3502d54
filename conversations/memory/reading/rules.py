"""The few plain English statements that become facts without a model.

Whatever they miss is still recalled in the person's own words.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from conversations.memory.reading.claims import MAX_FACT_LENGTH, Claim, Reading
from conversations.memory.reading.dates import dated
from conversations.memory.reading.matters import Matter, matters_of, sensitive_sentences
from conversations.memory.reading.own_words import own_words, straightened
from conversations.memory.reading.statements import CLAUSE_JOINT, only_tells
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import STOP_WORDS
from ragchat.inference.embedder import EmbedderUnavailable

_LONGEST_TYPED = 2000  # a longer message is pasted, and "I" may be anyone
_NAME = r"(?-i:[A-Z][\w'-]*(?: [A-Z][\w'-]*){0,2})"
_NOT = r"(?P<not>do not |no longer |not )?"
_WORD = rf"(?!(?:{'|'.join(sorted(STOP_WORDS))})\b)[\w'+#-]+"
_THING = rf"(?:an? )?{_WORD}(?: {_WORD}){{0,2}}"  # and nothing that points back at the chat
# Each with its topic. The first that fits wins.
_RULES = {
    re.compile(pattern, re.IGNORECASE): topic
    for pattern, topic in {
        rf"(?:my name is|call me) (?P<it>{_NAME}|{_WORD})$": "name",
        r"(?:always|from now on) (?:answer|reply|respond) in (?P<it>\w+)$": "answer language",
        r"I prefer (?P<it>\w+) (?:answers|replies)$": "answer length",
        rf"I {_NOT}(?:live|am based) in (?P<it>.+)": "home",
        rf"I (?:have )?moved to (?P<it>{_NAME})": "home",
        rf"I {_NOT}work (?:at|for) (?P<it>(?!home\b).+)": "employer",
        rf"I {_NOT}work as (?P<it>.+)": "job",
        rf"my (?P<of>\w+(?: \w+)?) is (?:called |named |number )?(?P<it>{_NAME}|\d.*)$": "{of}",
        r"my (?P<of>favou?rite \w+) is (?P<it>.+)": "{of}",
        rf"I {_NOT}(?:like|love|enjoy) (?P<of>{_THING})$": "likes {of}",
        rf"I {_NOT}(?:have|own) (?P<of>{_THING})$": "has {of}",
        rf"I {_NOT}(?P<do>prefer|speak|use|play|drive) (?P<of>(?:the )?{_THING})$": "{do}s {of}",
        rf"I am {_NOT}(?P<of>(?!\w+ing\b){_THING}(?: (?:to|at) {_THING})?)$": "is {of}",
    }.items()
}
_DATED = re.compile(rf"I (?:am (?:in |on )?)?{_THING} (?:on|in|until|till) (?:the \w+ of )?[\d-]+")
_CORE = ("name", "answer language", "answer length")
_SPELLED_OUT = {r"^i'?m\b": "I am", r"^i'?ve(?: got)?\b": "I have", r"\bdon'?t\b": "do not"}
_ADVERBS = re.compile(r"(?<=^I )(?:now|also|still|just|really|currently) | (?:any ?more|now)$")
# Whatever follows one of these may be someone else's, or made up.
_HANDS_OVER = re.compile(r"(?::\s| - |\n\s*\n).*", re.DOTALL)
_SUPPOSES = re.compile(r"\b(?:if|suppose|imagine|pretend|say|says|said|wrote)\b", re.IGNORECASE)
_WHEN = re.compile(r" (?:(?:on|in|since|until) (?:\d{4}|the week)|since |with ).*")


def read_by_rules(message: str, said_at: datetime) -> Reading:
    """For a message that holds no secret. Raises EmbedderUnavailable."""
    sensitive, claims = sensitive_sentences(message), list[Claim]()
    for sentence in _asserted(message):
        clauses = (each for each in CLAUSE_JOINT.split(sentence.rstrip(".!")) if "?" not in each)
        found = [claim for each in clauses if (claim := _by_rule(each, said_at))]
        for claim, matter in zip(found, matters_of([each.text for each in found]), strict=True):
            if claim.core or matter != Matter.REMARK:
                claims.append(
                    replace(claim, sensitive=matter == Matter.SENSITIVE and not claim.core)
                )
        if sentence in sensitive and not found and only_tells(sentence):
            claims.append(replace(_whole(sentence, said_at), sensitive=True))
    return Reading(tuple(claims), bool(sensitive) or any(claim.sensitive for claim in claims))


def claim_of(statement: str, said_at: datetime) -> Claim:
    """For what a person asked to have kept. What cannot be judged counts as sensitive."""
    # A topic would lose the rest of a longer statement when it next changed.
    is_simple = len(CLAUSE_JOINT.split(statement)) == len(split_sentences(statement)) == 1
    claim = (is_simple and _by_rule(statement.rstrip(".! "), said_at)) or _whole(statement, said_at)
    try:
        is_sensitive = matters_of([claim.text]) == [Matter.SENSITIVE]
    except EmbedderUnavailable:
        is_sensitive = True
    return replace(claim, sensitive=is_sensitive and not claim.core)


def slot_of(text: str, said_at: datetime) -> Claim | None:
    """The rules' topic for a model's fact, so that the two can supersede each other."""
    return _by_rule(text.rstrip("."), said_at)


def worded(quote: str, said_at: datetime) -> tuple[str, datetime | None]:
    """As a fact that stands alone, and the moment after which it no longer holds, if any."""
    text = " ".join(straightened(quote).split()).rstrip(".! ") or quote
    for typed, plain in _SPELLED_OUT.items():
        text = re.sub(typed, plain, text, flags=re.IGNORECASE)
    return dated(text[:1].upper() + text[1:], said_at)


def _asserted(message: str) -> Iterator[str]:
    """The sentences that are not supposed, reported or quoted."""
    own = _HANDS_OVER.sub("", own_words(message)) if len(message) <= _LONGEST_TYPED else ""
    end = 0
    for sentence in split_sentences(own):
        if _SUPPOSES.search(sentence):
            return
        start = own.index(sentence, end)
        end = start + len(sentence)
        if "\0" not in sentence and len(sentence) <= MAX_FACT_LENGTH:
            yield message[start:end]


def _by_rule(quote: str, said_at: datetime) -> Claim | None:
    text, expires_at = worded(quote, said_at)
    bare = _ADVERBS.sub("", text)
    for rule, topic in _RULES.items():
        if found := rule.match(bare):
            parts = {name: _key(part or "") for name, part in found.groupdict().items()}
            topic, is_denied = topic.format_map(parts), bool(found.groupdict().get("not"))
            value = "not " * is_denied + parts["it"] if "it" in parts else ("yes", "no")[is_denied]
            if text.startswith("I also") or (expires_at and "it" in parts):
                topic = f"{topic} {value}"
            return Claim(text, quote, topic, value, topic in _CORE, False, expires_at)
    tells_when = _DATED.fullmatch(text) and "-" not in quote
    return _whole(quote, said_at) if tells_when else None


def _whole(statement: str, said_at: datetime) -> Claim:
    text, expires_at = worded(statement, said_at)
    return Claim(text, statement, text.casefold(), "yes", expires_at=expires_at)


def _key(phrase: str) -> str:
    """The thing that a phrase names, less the when: "Leeds since May" is "leeds"."""
    return " ".join(re.findall(r"\b(?!(?:an?|the)\b)\w+", _WHEN.sub("", phrase).casefold()))
