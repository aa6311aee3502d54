"""What a Word paragraph inherits from its style."""

import re
from xml.etree.ElementTree import Element

from knowledge.parsers.xml_tree import attribute

_LONGEST_CHAIN = 20


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        self._lineages: dict[str, list[Element]] = {}

    def name(self, paragraph: Element) -> str:
        """Built-in styles have English names in every language, unlike their ids."""
        style_id = attribute(paragraph, "pPr/pStyle")
        style = self._styles.get(style_id)
        return (style_id if style is None else attribute(style, "name")).lower()

    def setting(self, paragraph: Element, path: str) -> str:
        sources = (paragraph, *self._lineage(attribute(paragraph, "pPr/pStyle")))
        return next(filter(None, (attribute(source, f"pPr/{path}") for source in sources)), "")

    def heading_level(self, paragraph: Element) -> int:
        if named := re.fullmatch(r"heading ?([1-9])", self.name(paragraph)):
            return int(named[1])
        # Level 9 stands for body text.
        return (int(self.setting(paragraph, "outlineLvl") or 9) + 1) % 10

    def _lineage(self, style_id: str) -> list[Element]:
        if style_id not in self._lineages:
            lineage = self._lineages[style_id] = []
            style = self._styles.get(style_id)
            while style is not None and len(lineage) < _LONGEST_CHAIN:
                lineage.append(style)
                style = self._styles.get(attribute(style, "basedOn"))
        return self._lineages[style_id]
