"""Writes out, in an OpenDocument file's text, the formatting that changes what it means."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from knowledge.parsers.runs import join_runs, run

_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "table-cell": "table-cell"}
_LONGEST_CHAIN = 20
_RAISED = re.compile(r"super|[1-9]")


def write_out_formatting(root: Element, shared_styles: Element) -> None:
    styles = {
        (style.get("family", ""), style.get("name", "")): style
        for source in (shared_styles, root)
        for style in source.iter("style")
    }
    fonts = {face.get("name"): face.get("font-family", "") for face in root.iter("font-face")}

    @cache
    def settings_of(family: str, name: str) -> dict[str, str]:
        settings: dict[str, str] = {}
        for _ in range(_LONGEST_CHAIN):
            if (style := styles.get((family, name))) is None:
                break
            for own in style.iterfind("text-properties"):
                settings = own.attrib | settings
            name = style.get("parent-style-name", "")
        return settings

    def written(text: str | None, settings: dict[str, str]) -> str | None:
        if not (text and settings):
            return text and run(text)
        font = settings.get("font-name", "")
        is_struck = settings.get("text-line-through-style", "none") != "none"
        is_raised = bool(_RAISED.match(settings.get("text-position", "")))
        return join_runs([run(text, fonts.get(font) or font, is_struck, is_raised)])

    waiting: list[tuple[Element, dict[str, str]]] = [(root, {})]
    while waiting:
        element, settings = waiting.pop()
        if element.tag in ("note", "frame"):
            settings = {}
        elif own := settings_of(_FAMILIES.get(element.tag, ""), element.get("style-name", "")):
            settings = settings | own
        element.text = written(element.text, settings)
        for child in element:
            child.tail = written(child.tail, settings)
            waiting.append((child, settings))
