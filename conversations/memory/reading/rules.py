"""Finds what people say of themselves in plain English, without a model."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from conversations.memory.reading.claims import Claim, key_of, plain_words, polarity_of
from conversations.memory.reading.clauses import LONGEST_CLAUSE, Clause, asserted_clauses
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.dates import dated
from conversations.memory.reading.remarks import is_remark
from conversations.memory.reading.sensitive import kinds_mentioned
from conversations.memory.reading.topics import RULES
from conversations.memory.reading.vocabulary import NOT_A_NAME
from conversations.memory.reading.wording import plainly, taken_apart

_ADVERBS = re.compile(
    r"\b(?:(?<=I )|(?<=we )|(?<=am )|(?<=is )|(?<=have )|(?<=not ))(?:(?:now|also|really|just|still"
    r"|currently|actually|recently|only|mainly|absolutely|originally|finally|much|quite) )+",
    re.IGNORECASE,
)
_HABITUALLY = re.compile(r"(?<=^I )(?:usually|always|normally|often|mostly|generally) ")
_GREETS = re.compile(r"(?i:\W*(?:hi|hello|hey|hiya)(?: there)?\W+)")
_LONG_AGO = re.compile(r"\bin \d{4}\b(?!-)|\byears (?:ago|back)\b")
_WITHHELD = Claim("A secret, which was not kept", "", "secret", "withheld", sensitive=True)


def claims_in(message: str, said_at: datetime) -> list[Claim]:
    claims = [
        claim
        for clause in asserted_clauses(message)
        if not holds_secret(clause.quote)
        for statement in taken_apart(_statement(clause, message))
        if not is_remark(statement) and (claim := _by_rule(statement, clause.quote, said_at))
    ]
    return one_for_each_topic(claims)


def claim_of(statement: str, said_at: datetime) -> Claim:
    """For what a person asked to have kept. Check for secrets first: one gives a mere stand-in."""
    if holds_secret(statement):
        return _WITHHELD
    quote = statement.strip()
    plain = plainly(quote).rstrip(".! ") or quote
    # A slot would lose the rest of a longer statement when it next changed.
    is_simple = len(quote) <= LONGEST_CLAUSE and len(asserted_clauses(quote)) == 1
    if is_simple and (claim := _by_rule(plain, quote, said_at)):
        return claim
    text, expires_at = dated(plain, said_at)
    topic, value = plain_words(text) or text, polarity_of(text)
    return Claim(text, quote, topic, value, False, bool(kinds_mentioned(quote)), expires_at)


def one_for_each_topic(claims: list[Claim]) -> list[Claim]:
    """The last word wins, except that "I work at Globex, I left Acme" leaves Globex standing."""
    kept: dict[str, Claim] = {}
    for claim in claims:
        earlier = kept.get(claim.topic)
        if not earlier or not claim.value.startswith("not ") or claim.value[4:] == earlier.value:
            kept[claim.topic] = claim
    return list(kept.values())


def _statement(clause: Clause, message: str) -> str:
    statement = plainly(clause.quote, continues_i=clause.continues_i)
    # Only a greeting tells "im sam" from "im knackered".
    if re.fullmatch(r"I am [a-z]+", statement) and _GREETS.fullmatch(message, 0, clause.start):
        word = statement.removeprefix("I am ")
        return statement if re.fullmatch(NOT_A_NAME, word) else f"I am {word.title()}"
    return statement


def _by_rule(statement: str, quote: str, said_at: datetime) -> Claim | None:
    text, expires_at = dated(statement, said_at)
    bare = _ADVERBS.sub("", text)
    forms = dict.fromkeys((_HABITUALLY.sub("", bare), bare))
    fits = ((rule, found) for form in forms for rule in RULES if (found := rule.regex.match(form)))
    rule, found = next(((r, f) for r, f in fits if expires_at or not r.needs_date), (None, None))
    if rule is None or found is None:
        return None
    parts = {name: key_of(part or "") for name, part in found.groupdict().items()}
    if not all(parts.values()) and "{it}" in rule.topic + rule.value:
        return None
    parts |= {"all": f"{polarity_of(bare)} {plain_words(bare)}", "polarity": polarity_of(bare)}
    topic = rule.topic.format_map({name: _singular(part) for name, part in parts.items()})
    sensitive = bool(kinds_mentioned(f"{text}. {quote}"))
    claim = Claim(text, quote, topic, rule.value.format_map(parts), False, sensitive, expires_at)
    is_slot = topic == rule.topic and not rule.days
    if is_slot and expires_at:
        return replace(claim, topic=f"{topic} for now")
    if is_slot and (re.match(r"I (?:am )?also\b", text) or _ended_long_ago(claim)):
        return replace(claim, topic=f"{topic} {claim.value}")
    if rule.days and not expires_at:
        return replace(claim, expires_at=said_at + timedelta(rule.days))
    if topic == "name" and not text.startswith("My"):
        text = f"My name is {found['it']}"
    elif rule.core and not re.match(r"(?:I|My)\b", text):
        text = f"I asked you: {text}"
    return replace(claim, text=text, core=rule.core and not sensitive)


def _ended_long_ago(claim: Claim) -> bool:
    return claim.value.startswith("not ") and bool(_LONG_AGO.search(claim.text))


def _singular(words: str) -> str:
    return re.sub(r"(?<=\w{2}[^\Wsiu])s\b", "", words)
