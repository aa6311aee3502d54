"""Reads the numbers, amounts, times and dates in a text, however they are written."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile

from text_to_num import alpha2digit

from conversations.history.checking.units import Unit, is_unspaced, vocabulary
from conversations.history.checking.wordings import words_of
from knowledge.search.terms import STOP_WORDS, terms_of

CLOCK, DATE, MONTH = Unit("clock"), Unit("date"), Unit("month")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_SCALES |= {"1000": 1e3, "1000000": 1e6, "1000000000": 1e9, "万": 1e4}  # as number words come out
_NUMBER = re.compile(
    r"(?P<sign>[$€£¥]|\b(?:USD|EUR|GBP|JPY))? ?(?<![\d.,])"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+)"
    r"(?P<half> and a half)?(?:st|nd|rd|th)?"
    r"(?P<scale>万|(?:[kKM]|(?(sign)m|(?!))| ?bn| (?:thousand|[mb]illion|1(?:000){1,3}))\b)?"
    r"(?=(?P<after>\+?[ -]?(?:[%$€£¥]|°[CF]|per cent|[^\W\d_]+(?:[ -][^\W\d_]+){0,2}))?)"
)
_CLOCK = re.compile(
    r"(?<![\d:.,])(?P<hour>[012]?\d)(?:(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b"
    r"|[:h](?P<bare>[0-5]\d)(?![\d:]))",
    re.IGNORECASE,
)
_DAY, _NAME = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|\.)?", r"\b(?P<month>[^\W\d_]{3,15})\b\.?"
_YEAR = r"(?:,? (?:of |de )?(?P<year>\d{4}))"
_DAY_OR_MONTH_FIRST, *_OTHER_DATES = (
    re.compile(rf"(?<![\d.]){each}(?!\d)")
    for each in (
        r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4}|(?<=/)\d\d)",
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)",
        r"(?P<month>\d\d?)月(?P<day>\d\d?)?",
        rf"{_DAY} (?:of |de )?{_NAME}{_YEAR}?",
        rf"{_NAME} (?:the )?{_DAY}{_YEAR}?",
        _NAME + _YEAR,
    )
)
_DATES = (_DAY_OR_MONTH_FIRST, *_OTHER_DATES)
_RANGE = re.compile(r" ?[-–] ?| to ")
_ABOUT = re.compile(r"(?:about|around|nearly|almost|roughly|approximately|~) ?\W?$", re.IGNORECASE)
_PER = re.compile(r"(?: [^\W\d]+){0,2}?(?: (?:per|an?|each|every) |/)([^\W\d]+)")
_AROUND = 3
_TELLING_DIGITS = 4
_ROUGHLY = 0.02  # a month is 30 days, and a kilobyte 1,024 bytes
_FOUR_WEEKS_A_MONTH = 0.09
_LONGEST_NUMBER = 40


@dataclass(frozen=True)
class Figure:
    values: frozenset[float]  # "1.500" is two, and so is "03/04/2025"
    unit: Unit | None = None
    noun: str = ""  # the term that follows it
    leeway: float = 0  # for one that is plainly rounded
    parts: frozenset[float] = frozenset()  # the bare numbers in a time or a date
    per: float = 0  # the days in the period, for a rate
    is_spelled: bool = False
    around: frozenset[tuple[int, str]] = field(default=frozenset(), compare=False)  # placed words

    @property
    def is_telling(self) -> bool:
        """Too particular to turn up by chance."""
        digits = (f"{value:.10g}".strip("0.") for value in self.values)
        return not self.parts and max(map(len, digits)) >= _TELLING_DIGITS

    def matches(self, given: "Figure") -> bool:
        if self.per and given.per and self.per != given.per:
            rates = (value * self.per / given.per for value in given.values)
            rounded = replace(self, per=0, leeway=_ROUGHLY * max(self.values))
            return rounded.matches(replace(given, values=frozenset(rates)))
        if self.unit is None or given.unit is None:
            mine, theirs = self.parts or self.values, given.parts or given.values
            return any(abs(a - b) <= self.leeway + 1e-9 * a for a in mine for b in theirs)
        return self.unit.dimension == given.unit.dimension and any(
            self.is_about(value * given.unit.size, given.unit) for value in given.values
        )

    def is_about(self, amount: float, given_in: Unit | None) -> bool:
        """`amount` is in the base of its dimension. A converted one may have been rounded."""
        size, share = self.unit.size if self.unit else 1, 1e-9
        if self.unit and given_in and size != given_in.size:
            is_loose = self.unit.dimension == "time" and min(size, given_in.size) == 7
            is_loose &= max(size, given_in.size) < 365
            share = _FOUR_WEEKS_A_MONTH if is_loose else _ROUGHLY
        return any(abs(v - amount / size) <= self.leeway + share * v for v in self.values)

    def fit(self, other: "Figure") -> int:
        return len(self.around & other.around)

    def could_be(self, other: "Figure") -> bool:
        return self.rivals(other) or not (self.unit or other.unit)

    def rivals(self, other: "Figure") -> bool:
        """Whether the two count the same kind of thing."""
        if self.unit and other.unit:
            return self.unit.dimension == other.unit.dimension
        return bool(self.noun) and self.noun == other.noun


def figures_in(text: str) -> list[Figure]:
    typed = spelled = unicodedata.normalize("NFKC", text.replace("½", ".5")).replace("‐", "-")
    named = (vocabulary().languages.get(word, ()) for word in re.findall(r"\w+", typed.casefold()))
    for language in ["en", *sorted(set(chain(*named)))]:
        spelled = alpha2digit(spelled, language, 0)
    in_digits = list(_read(typed))
    if spelled == typed:
        return in_digits
    known = {each.values for each in in_digits}
    return [replace(each, is_spelled=each.values not in known) for each in _read(spelled)]


def scaled_as_headed(text: str, figures: list[Figure]) -> list[Figure]:
    """In a table headed "$ millions", 5.1 is also 5,100,000."""
    scales = {_SCALES[word] for word in re.findall(r"\b(thousand|[mb]illion)s\b", text.casefold())}
    return [replace(f, values=frozenset(v * s for v in f.values)) for s in scales for f in figures]


def implied_in(text: str) -> list[Figure]:
    """What "a week", "half" and "twice" say without a number."""
    units, words = vocabulary().units, set(re.findall(r"\w+", text.casefold()))
    named = {
        units[name] for word in words if (name := _period_in(word)) in units and word[-1] != "s"
    }
    amounts = frozenset([1, 0.5] if "half" in words else [1])
    shares = {"half": (0.5, 50), "twice": (2,), "double": (2,)}
    implied = [Figure(frozenset(shares[word])) for word in words & shares.keys()]
    noon = [Figure(frozenset([720]), CLOCK, parts=frozenset([12]))] * bool(
        words & {"noon", "midday"}
    )
    return [*(Figure(amounts, unit) for unit in named), *implied, *noon]


def _period_in(word: str) -> str:
    """ "Weekly" is a week."""
    return {"daily": "day", "annual": "year", "annually": "year"}.get(word, word.removesuffix("ly"))


def _read(text: str) -> Iterator[Figure]:
    if not re.search(r"\d", text):
        return
    for pattern in _DATES:
        dates = [found for found in pattern.finditer(text) if _month_in(found)]
        yield from (_placed(each, found) for found in dates for each in _date(found))
        if dates:
            text = pattern.sub(lambda found: " ; " if _month_in(found) else found[0], text)
    yield from (_placed(_time(found), found) for found in _CLOCK.finditer(text))
    for found in _NUMBER.finditer(_CLOCK.sub(" ; ", text)):
        if len(found["digits"]) <= _LONGEST_NUMBER:
            figure, onwards = _amount(found), _RANGE.match(found.string, found.end())
            if not figure.unit and onwards and (last := _NUMBER.match(found.string, onwards.end())):
                figure = replace(figure, unit=_unit_of(last))
            yield _placed(figure, found)


def _placed(figure: Figure, found: re.Match[str]) -> Figure:
    text, start, end = found.string, found.start(), found.end()
    before = words_of(text[max(start - 40, 0) : start].rpartition("\n")[2])[::-1][:_AROUND]
    after = words_of(text[end : end + 40].partition("\n")[0])[:_AROUND]
    places = [*((-n, word) for n, word in enumerate(before, 1)), *enumerate(after)]
    return replace(
        figure,
        around=frozenset((n, word.rstrip("s")) for n, word in places if not is_unspaced(word)),
    )


def _month_in(found: re.Match[str]) -> int:
    name = found["month"]
    if name.isdigit():
        return int(name)
    return 0 if name in ("may", "march") else vocabulary().months.get(name.casefold(), 0)


def _date(found: re.Match[str]) -> Iterator[Figure]:
    year, day = (int(found.groupdict().get(part) or 0) for part in ("year", "day"))
    year += 2000 * (0 < year < 100)
    month, either = _month_in(found), found.re is _DAY_OR_MONTH_FIRST
    readings = [(month, day), *([(day, month)] if either else [])]
    if day:
        yield Figure(frozenset(m * 100 + d for m, d in readings), DATE, parts=frozenset([day]))
    if year:
        in_year = frozenset(year * 100 + m for m, _ in readings)
        yield Figure(in_year, MONTH, parts=frozenset([year]))


def _time(found: re.Match[str]) -> Figure:
    hour, minute = int(found["hour"]), int(found["minute"] or found["bare"] or 0)
    if found["half"]:
        hours = {hour % 12 + 12 * (found["half"] in "pP")}
    else:
        hours = {hour, hour + 12} if hour < 12 and found["hour"][0] != "0" else {hour}
    parts = frozenset(each + minute / 100 for each in (hour, *hours))
    return Figure(frozenset(each * 60 + minute for each in hours), CLOCK, parts=parts)


def _words_after(found: re.Match[str]) -> list[str]:
    return re.findall(r"[^\s+-]+", (found["after"] or "").casefold().replace("per cent", "%"))


def _unit_of(found: re.Match[str]) -> Unit | None:
    units, words = vocabulary().units, _words_after(found)
    first = words[0] if words else ""
    # In "3週間です" the unit has no end, and in "15 paid working days" it comes late.
    starts = [first[:n] for n in (3, 2, 1)] if is_unspaced(first) else [first]
    later = list(takewhile(lambda word: word not in STOP_WORDS and word != "per", words))[1:]
    at_once = (units[name] for name in [(found["sign"] or "").casefold(), *starts] if name in units)
    times = (units[word] for word in later if word in units and units[word].dimension == "time")
    return next(chain(at_once, times), None)


def _amount(found: re.Match[str]) -> Figure:
    digits, scale = found["digits"], _SCALES.get((found["scale"] or "").strip().lower(), 1)
    unit, words = _unit_of(found), _words_after(found)
    scales = (scale, 1) if found["scale"] in ("k", "K") and not unit else (scale,)  # as in 401k
    values = _values(digits)
    values = {max(values)} if found["sign"] and scale == 1 else values  # $1,500 is never $1.50
    leeway = 0.0
    if decimals := re.search(r"[.,](\d{1,2})$", digits):
        leeway = scale / 2 / 10 ** len(decimals[1])
    if _ABOUT.search(found.string, max(found.start() - 16, 0), found.start("digits")):
        zeros = len(digits) - len(digits.rstrip("0,"))
        leeway = max(leeway, min(10**zeros / 2, max(values) / 20) * scale)
    rate = _PER.match(found.string, found.end())
    period = vocabulary().units.get(rate[1].casefold()) if rate else None
    return Figure(
        frozenset((v + 0.5 * bool(found["half"])) * s for v in values for s in scales),
        unit,
        "".join(terms_of(words[0])[:1]) if words else "",
        leeway,
        per=period.size if period and period.dimension == "time" else 0,
    )


def _values(digits: str) -> set[float]:
    """With a point, and with a comma, as the decimal mark."""
    digits, values = re.sub("[ '’]", "", digits), set()
    for mark, group in (".,", ",."):
        whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        if re.fullmatch(rf"{whole}(?:[{mark}]\d+)?", digits):
            values.add(float(digits.replace(group, "").replace(mark, ".")))
    return values or {float(part) for part in re.split("[.,]", digits) if part}
