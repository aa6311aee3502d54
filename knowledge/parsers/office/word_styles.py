"""What a Word paragraph inherits from its style, and the number that its list gives it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import FALSE, attribute
from knowledge.parsers.office.numerals import spell
from knowledge.parsers.symbols import in_font, is_symbol_font

_LONGEST_CHAIN = 20


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        self._settings = {setting.tag for setting in root.iterfind("style/rPr/*")}
        # Nearly every style names a font, and few of those matter.
        if not any(is_symbol_font(fonts.get("ascii", "")) for fonts in root.iter("rFonts")):
            self._settings.discard("rFonts")
        self._default = next(
            (name for name, style in self._styles.items() if _is_default(style)), ""
        )

    def name(self, paragraph: Element) -> str:
        """Built-in styles have English names in every language, unlike their ids."""
        style_id = attribute(paragraph, "pPr/pStyle")
        style = self._styles.get(style_id)
        return (style_id if style is None else attribute(style, "name")).lower()

    def setting(self, paragraph: Element, path: str) -> str:
        style = self._styles.get(attribute(paragraph, "pPr/pStyle"))
        sources = (paragraph, *islice(self._lineage(style), _LONGEST_CHAIN))
        return next(filter(None, (attribute(source, f"pPr/{path}") for source in sources)), "")

    def heading_level(self, paragraph: Element) -> int:
        if named := re.fullmatch(r"heading ?([1-9])", self.name(paragraph)):
            return int(named[1])
        # Level 9 stands for body text.
        return (int(self.setting(paragraph, "outlineLvl") or 9) + 1) % 10

    def has(self, run: Element, paragraph: Element, switch: str) -> bool:
        return is_on(self.deciding(run, paragraph, switch), f"rPr/{switch}")

    def deciding(self, run: Element, paragraph: Element, setting: str) -> Element:
        """The run, or the style from which it takes this setting."""
        if setting not in self._settings:
            return run
        sources = [run]
        names = attribute(run, "rPr/rStyle"), attribute(paragraph, "pPr/pStyle") or self._default
        for name in names:
            sources += islice(self._lineage(self._styles.get(name)), _LONGEST_CHAIN)
        return next((each for each in sources if each.find(f"rPr/{setting}") is not None), run)

    def _lineage(self, style: Element | None) -> Iterator[Element]:
        while style is not None:
            yield style
            style = self._styles.get(attribute(style, "basedOn"))


class Numbering:
    """Works out the numbers of lists and clauses, which the file does not store."""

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
            font = attribute(levels[depth], "rPr/rFonts", "ascii")
            bullet = in_font(attribute(levels[depth], "lvlText"), font)
            return bullet if bullet in ("✓", "✗", "☑", "☒") else "-"  # These say yes or no.

        def number(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            level = levels.get(index, levels[depth])
            style = attribute(level, "numFmt") if levels[depth].find("isLgl") is None else ""
            return spell(counts.setdefault(index, _start(level)), style)

        return re.sub(r"%(\d)", number, attribute(levels[depth], "lvlText"))


def is_on(element: Element, path: str) -> bool:
    switch = element.find(path)
    return switch is not None and switch.get("val") not in FALSE


def _is_default(style: Element) -> bool:
    return style.get("type") == "paragraph" and style.get("default", "0") not in FALSE


def _start(level: Element) -> int:
    return int(attribute(level, "start") or 1)
