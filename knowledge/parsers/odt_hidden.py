"""Takes out of an OpenDocument file what its author hid, or deleted with changes tracked."""

from functools import partial
from xml.etree.ElementTree import Element

from knowledge.parsers import hidden
from knowledge.parsers.archive import attribute

_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}
_LONGEST_CHAIN = 20


def take_out_hidden(content: Element, styles: Element) -> list[str]:
    """Headers and footers are among the styles."""
    kinds = []
    for root in (content, styles):
        kinds += hidden.take_out(root, partial(_kind_of, _hiding_styles(styles, root)))
    return kinds


def _kind_of(hiding_styles: set[tuple[str, str]], element: Element) -> str:
    match element.tag:
        case "deletion" | "cell-content-change":
            return hidden.DELETIONS
        case "annotation":
            return hidden.COMMENTS
        case "hidden-text" if element.get("is-hidden") != "false":
            element.text = element.text or element.get("string-value")  # so that it is counted
            return hidden.TEXT
        case "section" if element.get("display") == "none" or element.get("is-hidden") == "true":
            return hidden.TEXT
        case "frame" | "custom-shape" | "g" | "rect" if element.get("display") == "none":
            return hidden.SHAPES
        case "p" | "h" if element.find(".//hidden-paragraph[@is-hidden='true']") is not None:
            return hidden.TEXT
    style = (_FAMILIES.get(element.tag), element.get("style-name"))
    return hidden.TEXT if style in hiding_styles else ""


def _hiding_styles(*roots: Element) -> set[tuple[str, str]]:
    styles = {
        (style.get("family", ""), style.get("name", "")): style
        for root in roots
        for style in root.iter("style")
    }

    def hides(family: str, name: str) -> bool:
        for _ in range(_LONGEST_CHAIN):
            if (style := styles.get((family, name))) is None:
                break
            if display := attribute(style, "text-properties", "display"):
                return display != "true"
            name = style.get("parent-style-name", "")
        return False

    return {key for key in styles if hides(*key)}
