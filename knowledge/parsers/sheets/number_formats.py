"""Shows a spreadsheet's number as its cell format does."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from knowledge.parsers.sheets.date_formats import show_date

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE
)
_DATE_TOKEN = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+(?:\.\d+)?)\]")
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


@lru_cache(maxsize=2**14)
def show_number(value: float, code: str, counts_from_1904: bool = False) -> str:
    if code in ("", "General", "@") or not math.isfinite(value):
        return _general(value)
    sections = _sections(code)
    index = _choose_section(value, sections)
    tokens = sections[index]
    if any(map(_DATE_TOKEN.fullmatch, tokens)):
        return show_date(value, tokens, counts_from_1904) or _general(value)
    text = _show(abs(value), tokens).strip()
    if not any(map(str.isalnum, text)):
        return _general(value)
    # Some formats mark a negative number by colour alone.
    is_marked = index > 0 and any(sign in text for sign in "-−(▲△")
    return f"-{text}" if value < 0 and not is_marked else text


def _general(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, then perhaps for negative ones, then for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tokens for tokens in sections[:3] if "@" not in tokens] or [[]]


def _choose_section(value: float, sections: list[list[str]]) -> int:
    if len(sections) == 1:
        return 0
    conditions = [_CONDITION.search("".join(tokens)) for tokens in sections]
    if not any(conditions):
        return 1 if value < 0 else 2 if value == 0 and len(sections) > 2 else 0
    for index, condition in enumerate(conditions):
        if not condition:
            return index
        limit = float(condition[2])
        if ("<" if value < limit else ">" if value > limit else "=") in condition[1]:
            return index
    return 0


def _show(value: float, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(_general(value) if t.lower() == "general" else _literal(t) for t in tokens)
    if any(token.lower().startswith(("e+", "e-")) for token in tokens):
        return f"{value:.{max(0, len(places) - 1)}E}"
    if "/" in tokens and "?" in tokens:
        whole, part = divmod(Fraction(value).limit_denominator(999), 1)
        return " ".join(str(piece) for piece in (whole, part) if piece)
    start, end = places[0], places[-1] + 1
    if start and tokens[start - 1] == ".":
        start -= 1
    number = Decimal(_general(value)) * 100 ** tokens.count("%")
    while tokens[end : end + 1] == [","]:
        number, end = number / 1000, end + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[end:]))
    return before + _digits(number, tokens[start : places[-1] + 1]) + after


def _digits(number: Decimal, tokens: list[str]) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    left, right = tokens[:point], [token for token in tokens[point:] if token in _DIGITS]
    rounded = _ROUNDING.quantize(number, Decimal(1).scaleb(-len(right)))
    whole, _, decimals = f"{rounded:f}".partition(".")
    decimals = decimals.rstrip("0").ljust(right.count("0"), "0")
    whole = f"{int(whole):,}" if "," in left else _fill(whole.zfill(left.count("0")), left)
    return f"{whole}.{decimals}" if decimals else whole


def _fill(digits: str, pattern: list[str]) -> str:
    """Puts digits into a pattern such as that of a telephone number, from the right."""
    rest = list(digits)
    shown = [
        (rest.pop() if rest else "") if token in _DIGITS else _literal(token)
        for token in reversed(pattern)
    ]
    return "".join((*rest, *reversed(shown)))


def _literal(token: str) -> str:
    match token[0]:
        case '"':
            return token[1:-1]
        case "\\":
            return token[1:]
        case "_" | "*":
            return ""
        case "[":
            return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return token
