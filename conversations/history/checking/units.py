"""The names of units and months. Other languages than English come from Django's catalogues."""

import gettext
import re
from calendar import month_name
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import django.conf

from conversations.history.common_terms import COMMON_TERMS
from knowledge.search.terms import terms_of


class Unit(NamedTuple):
    dimension: str
    size: float = 1


DAY = Unit("time")
PERCENT = Unit("percent")
_MONTH = 365.25 / 12
_TIMES = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": _MONTH, "year": 365.25}
_SIZES: dict[str, dict[str, float]] = {
    "time": {"second sec": 1 / 86400, "min": 1 / 1440, "hr h": 1 / 24, "wk": 7, "yr": 365.25}
    | {"fortnight": 14},
    "percent": {"% percent": 1},
    "dollars": {"$ usd dollar": 1, "cent": 0.01},
    "euros": {"€ eur euro": 1},
    "pounds": {"£ gbp": 1, "p pence": 0.01},
    "yen": {"¥ jpy yen 円": 1},
    "bytes": {"byte": 1, "kb kib kilobyte": 1e3, "mb mib megabyte": 1e6, "gb gib gigabyte": 1e9}
    | {"tb tib terabyte": 1e12},
    "length": {"mm": 1e-3, "cm": 0.01, "metre meter": 1, "km kilometre kilometer": 1e3}
    | {"inch inches": 0.0254, "ft foot feet": 0.3048, "mile": 1609.344},
    "mass": {"mg": 1e-3, "g gram": 1, "kg kilogram": 1e3, "oz ounce": 28.35, "lb": 453.59},
    "celsius": {"°c": 1},
    "fahrenheit": {"°f": 1},
    "volume": {"ml": 1e-3, "litre liter": 1},
}
_PLURALS = (1, 2, 5)  # enough to bring out each form in most languages


_SPELLED = (
    "de",
    "es",
    "fr",
    "it",
    "nl",
    "pt",
)  # besides English, those whose number words are read
_SHORTEST_FOREIGN = 3  # letters; a shorter word is too often another language's for something else


class Vocabulary(NamedTuple):
    units: dict[str, Unit]
    months: dict[str, int]
    languages: dict[str, list[str]]  # those of `_SPELLED` in which a word is a unit


@cache
def vocabulary() -> Vocabulary:
    """Every language's at once, since a sentence is too short to tell which it is in."""
    units, months = dict[str, Unit](), dict[str, int]()
    languages = defaultdict(list)
    for file in sorted(Path(django.conf.__file__).parent.glob("locale/*/LC_MESSAGES/django.mo")):
        with file.open("rb") as opened:
            its_units, its_months = _words_in(gettext.GNUTranslations(opened))
        units |= {word: unit for word, unit in its_units.items() if _is_distinct(word)}
        months |= {word: number for word, number in its_months.items() if _is_distinct(word)}
        for word in its_units if file.parents[1].name in _SPELLED else ():
            languages[word].append(file.parents[1].name)
    english_units, english_months = _words_in(gettext.NullTranslations())
    for dimension, sizes in _SIZES.items():
        for names, size in sizes.items():
            units |= {name + s: Unit(dimension, size) for name in names.split() for s in ("", "s")}
    months |= {name[:n]: number for name, number in english_months.items() for n in (3, None)}
    months["sept"] = 9
    foreign = {w: its for w, its in languages.items() if w in units and w not in english_units}
    return Vocabulary(units | english_units, months, foreign)


def _words_in(said: gettext.NullTranslations) -> tuple[dict[str, Unit], dict[str, int]]:
    units = {
        re.sub(r"%\(num\)d|\s", "", said.ngettext(f"%(num)d {name}", f"%(num)d {name}s", n)): size
        for name, size in _TIMES.items()
        for n in _PLURALS
    }
    months = {
        form.casefold(): number
        for number, name in enumerate(month_name[1:], 1)
        for form in (said.gettext(name), said.pgettext("alt. month", name))
    }
    return {word.casefold(): Unit("time", size) for word, size in units.items()}, months


def _is_distinct(word: str) -> bool:
    """Not "here" or "time", which are October in Breton and an hour in Danish."""
    is_english = not set(terms_of(word)) - COMMON_TERMS
    return is_unspaced(word) or (len(word) >= _SHORTEST_FOREIGN and not is_english)


def is_unspaced(word: str) -> bool:
    return word[:1] >= "\u2e80"
