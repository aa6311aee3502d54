"""Recognises secrets, which are never remembered."""

import re

from conversations.memory.reading.own_words import straightened
from ragchat.base.checksums import passes_luhn


def _one_of(words: str) -> str:
    """Takes words apart by spaces, with an underscore for a space or hyphen inside one."""
    return "(?:" + "|".join(words.split()).replace("_", "[ -]?") + ")"


_LABEL = _one_of(
    """pass_(?:word|phrase|code|key) passwd pwd? passwort contraseña mot_de_passe
    pin(?:_code|_number)? (?:api|access|secret|private|licen[cs]e|ssh|encryption|recovery|wi_fi)_key
    token secret cvv cvc
    (?:security|door|alarm|access|recovery|backup|verification|safe|locker|gate)_codes?
    (?:2fa|mfa|sort|unlock)_codes?
    otp (?:seed|recovery)_phrase (?:account|routing|card)_(?:number|no) bank_account iban
    credentials login combination security_answer maiden_name memorable_word"""
)
# What follows "my password is" when it is being described and not given.
_DESCRIPTION = _one_of(
    """not no too an? the my your in on at to for about still now also being going due only just so
    very expired expiring wrong incorrect invalid locked blocked broken weak strong required needed
    missing lost stolen compromised valid rejected reset changed stored saved sent used set ok fine
    correct(?!_horse) working failing different same secure safe what where how it that this there
    out case forgotten optional mandatory supposed long short old new disabled revoked always never
    apparently i we can please minimum must at_least"""
)
_NAMED = rf"(?<![a-z]){_LABEL}(?![a-z])"
_VALUE = r"(?=\S{0,80}[\d!@#$%^&*]\S)[^\s?]{4}"
_GIVEN = re.compile(
    "|".join(
        (
            rf"{_NAMED}(?:,? (?:for|to|on|at|of|by)(?: [\w'.@-]{{1,40}}){{1,4}}?,?)?"
            rf"(?:(?:'s| is| was| are| ist| es| est| will be)(?: now| still| just)?[ :]"
            rf"|[\"']? ?[:=]| -(?= ))\s{{0,8}}(?!{_DESCRIPTION}(?![\w@#$%&*-]))[^\s?]{{3}}",
            rf"{_NAMED}(?:\W{{1,3}}(?:it'?s|it is|to|as|is|here it is)){{0,2}}\W{{1,3}}{_VALUE}",
            rf"\b(?:changed|set|reset|updated) (?:\w+ ){{1,2}}{_LABEL} to "
            rf"(?!{_DESCRIPTION}\b|some)\S",
            rf"\b(?:use \S{{4,80}} as|(?!what|where|which|this|that|here)\w\S{{3,80}} is) "
            rf"(?:my|our)"
            rf" (?:\w+ )?{_LABEL}(?![a-z]| (?:manager|policy|reset))",
            r"\b(?:code|combination) (?:for|to) (?:\w+ ){1,3}is \d{3}",
            r"\blog ?in with \S{1,60} (?:and|/) " + _VALUE,
        )
    ),
    re.IGNORECASE,
)
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY|\b(?:sk|pk|rk)[-_][\w-]{16}|\b(?:gh[pousr]|hf|npm)_\w{20}"
    r"|\bgithub_pat_|\bglpat-|\bxox[abprs]-|\bA[KS]IA[A-Z0-9]{16}|\bAIza[\w-]{30}"
    r"|\beyJ[\w-]{10,200}\."
    r"|\bBearer [\w.~+/-]{16}|://[^\s:/@]{1,60}:[^\s/@]{1,100}@"
    r"|\b[A-Z]{2}\d\d ?[A-Z0-9]{4}(?: ?\d{4}){2}"
)
_LONG_WORD = re.compile(r"(?<![\w/.=-])[A-Za-z0-9+]{28,}")
# What password rules make people choose: both cases, digits and a sign, in one word.
_MIXED = re.compile(
    r"(?<!\S)(?=\S{8,41}(?!\S))(?=\S*[a-z])(?=\S*[A-Z])(?=\S*\d)(?=\S*[!#$%^&*@])(?!\S*@\S+\.\w)"
    r"[^\W_][\w!#$%^&*@-]{7,39}[.,]?(?!\S)"
)
_DIGITS = re.compile(r"(?<!\d)(?:\d{4}([ .-]?)(?:\d{4}\1\d{4}\1\d{1,7}|\d{6}\1\d{4,5}))(?!\d)")


def holds_secret(text: str) -> bool:
    text = straightened(text)
    return (
        bool(_SHAPES.search(text) or _GIVEN.search(text) or _MIXED.search(text))
        or any(_looks_random(word) for word in _LONG_WORD.findall(text))
        or any(passes_luhn(found[0]) for found in _DIGITS.finditer(text))
    )


def _looks_random(word: str) -> bool:
    return all(len(re.findall(kind, word)) > 2 for kind in ("[a-z]", "[A-Z]", r"\d"))
