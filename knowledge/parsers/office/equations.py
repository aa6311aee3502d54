"""Office's equations, written on one line as a calculator would take them."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import attribute

_SCRIPT_END = "\0"


def equation_text(equation: Element) -> str:
    # A space keeps x²y from reading as x to the power 2y.
    return re.sub(rf"{_SCRIPT_END}(?=[^\W_])", " ", _text(equation)).replace(_SCRIPT_END, "")


def _text(element: Element) -> str:
    def part(tag: str) -> str:
        return _joined(element.iterfind(tag))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", "")

    match element.tag:
        case "t":
            return (element.text or "").replace("\N{ZERO WIDTH SPACE}", "")
        case "f" if attribute(element, "fPr/type") == "noBar":
            return f"{part('num')} choose {part('den')}"
        case "f":
            return f"({part('num')})/({part('den')})"
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + _script("_", part("sub")) + _script("^", part("sup"))
        case "sPre":
            return _script("_", part("sub")) + _script("^", part("sup")) + f" {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + _script("_" if element.tag == "limLow" else "^", part("lim"))
        case "nary":
            limits = _script("_", part("sub")) + _script("^", part("sup"))
            return f"{setting('chr', '∫')}{limits} {part('e')}"
        case "rad":
            return f"({part('e')})^(1/{part('deg')})" if part("deg") else f"√({part('e')})"
        case "d":
            inside = _joined(element.iterfind("e"), setting("sepChr", "|"))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "func":
            return f" {part('fName')} {part('e')}"
        case "acc":
            return part("e") + setting("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
        case "bar":
            return f"bar({part('e')})"
        case "m" | "eqArr":
            return _joined((row for row in element if row.tag in ("mr", "e")), "; ")
        case "mr":
            return _joined(element, ", ")
    return _joined(element)


def _joined(elements: Iterable[Element], separator: str = "") -> str:
    return separator.join(map(_text, elements))


def _script(sign: str, text: str) -> str:
    if not text:
        return ""
    return f"{sign}{text}{_SCRIPT_END}" if len(text) == 1 else f"{sign}({text})"
