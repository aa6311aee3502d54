"""Shows a spreadsheet's number, date or time as its cell format does."""

import math
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# Excel files refer to these by number alone.
BUILT_IN_FORMATS = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss",
    48: "0.0E+0",
    **dict.fromkeys((20, 32), "h:mm"),
    **dict.fromkeys((21, 33), "h:mm:ss"),
    # The currency sign in some of these depends on the reader's country, so it is not known.
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    # All but the first are East Asian dates.
    **dict.fromkeys((14, *range(27, 32), *range(34, 37), *range(50, 59)), "yyyy-mm-dd"),
}

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\[\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE
)
_DATE_TOKEN = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+(?:\.\d+)?)\]")
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)

_LAST_DAY = 2_957_000  # Near the end of the year 9999.


@lru_cache(maxsize=2**14)
def show_number(value: float, code: str, counts_from_1904: bool = False) -> str:
    if code in ("", "General", "@") or not math.isfinite(value):
        return _general(value)
    sections = _sections(code)
    index = _choose_section(value, sections)
    tokens = sections[index]
    if any(map(_DATE_TOKEN.fullmatch, tokens)):
        return _show_date(value, tokens, counts_from_1904) or _general(value)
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


def _show_date(days: float, tokens: list[str], counts_from_1904: bool) -> str:
    """Dates in figures are written year first, since 01/02 means different days by country."""
    codes = [token.lower() for token in tokens]
    seconds = round(abs(days) * 86400)
    if any(code.startswith(("[h", "[m]", "[mm", "[s")) for code in codes):
        duration = f"{'-' if days < 0 else ''}{seconds // 3600}:{seconds // 60 % 60:02}"
        return f"{duration}:{seconds % 60:02}" if {"s", "ss", "[s]"} & {*codes} else duration
    if not 0 <= days < _LAST_DAY:
        return ""
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 30 + (days < 60))
    moment = epoch + timedelta(seconds=seconds)
    return " ".join(filter(None, (_date(moment, codes), _time(moment, codes))))


def _date(moment: datetime, codes: list[str]) -> str:
    letters = {code[0] for code in codes}
    weekday = f"{moment:%A} " if {"ddd", "dddd"} & {*codes} else ""
    has_day = bool({"d", "dd"} & {*codes})
    if any(code.startswith("mmm") for code in codes):
        day = f"{moment.day} " if has_day else ""
        return f"{weekday}{day}{moment:%B}" + (f" {moment.year}" if letters & {"d", "y"} else "")
    if has_day:
        return f"{weekday}{moment:%Y-%m-%d}"
    if "y" in letters:
        return f"{moment:%Y-%m}" if "m" in letters else str(moment.year)
    return weekday.strip()


def _time(moment: datetime, codes: list[str]) -> str:
    letters = {code[0] for code in codes}
    if "h" not in letters:
        return f"{moment:%M:%S}" if "s" in letters else ""
    rest = f"{moment:%M:%S}" if "s" in letters else f"{moment:%M}"
    if {"am/pm", "a/p"} & {*codes}:
        return f"{moment.hour % 12 or 12}:{rest} {'AM' if moment.hour < 12 else 'PM'}"
    return f"{moment:%H}:{rest}"
