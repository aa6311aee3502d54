"""Works out the numbers of Word's lists and clauses, which the file does not store."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from knowledge.parsers.xml_tree import attribute

_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")


class Numbering:
    def __init__(self, root: Element) -> None:
        schemes = {one.get("abstractNumId"): one for one in root.iterfind("abstractNum")}
        # Lists of the same scheme count on from each other, unless they ask to restart.
        counters: dict[str, dict[int, int]] = defaultdict(dict)
        self._levels: dict[str, dict[int, Element]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        for numbered in root.iterfind("num"):
            list_id, scheme = numbered.get("numId", ""), attribute(numbered, "abstractNumId")
            levels = (*schemes.get(scheme, numbered).iter("lvl"), *numbered.iter("lvl"))
            self._levels[list_id] = {int(level.get("ilvl", 0)): level for level in levels}
            self._counts[list_id] = counters[scheme]
            for override in numbered.iterfind("lvlOverride"):
                if start := attribute(override, "startOverride"):
                    self._restarts[list_id, int(override.get("ilvl", 0))] = int(start)

    def next_marker(self, list_id: str, depth: int) -> str:
        levels = self._levels.get(list_id, {})
        if depth not in levels:
            return ""
        counts = self._counts[list_id]
        following = counts[depth] + 1 if depth in counts else _start(levels[depth])
        counts[depth] = self._restarts.pop((list_id, depth), following)
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        if attribute(levels[depth], "numFmt") == "bullet":
            return "-"

        def number(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            level = levels.get(index, levels[depth])
            style = attribute(level, "numFmt") if levels[depth].find("isLgl") is None else ""
            return _spell(counts.setdefault(index, _start(level)), style)

        return re.sub(r"%(\d)", number, attribute(levels[depth], "lvlText"))


def _start(level: Element) -> int:
    return int(attribute(level, "start") or 1)


def _spell(number: int, style: str) -> str:
    if style.endswith("Letter") and 0 < number < 100:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman") and 0 < number < 100:
        text = _ROMAN_TENS[number // 10] + _ROMAN_UNITS[number % 10]
    else:
        text = "" if style == "none" else str(number).zfill(2 if style == "decimalZero" else 1)
    return text.upper() if style.startswith("upper") else text
