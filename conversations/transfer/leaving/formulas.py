"""MathML as one line of text, which mail, spreadsheets and any word processor can show."""

import re
from xml.etree.ElementTree import Element

_WORDS = ("mi", "mn", "mo", "mtext")
_SPACED = set("=≠≈≡<>≤≥+−±×÷·⋅→⇒⟹⇔⟺∈")
_RAISED = str.maketrans("0123456789+−′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻′")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ACCENTS = {
    "ˆ": "\u0302",
    "˜": "\u0303",
    "¯": "\u0304",
    "‾": "\u0304",
    "˙": "\u0307",
    "¨": "\u0308",
}
_ACCENTS["\u0332"] = "\u0305"  # the converter draws an overline with the mark for an underline


def as_line(math: Element) -> str:
    return " ".join(_line(math).split())


def _line(element: Element) -> str:
    if element.tag in _WORDS:
        text = "".join(element.itertext())
        is_sign = text in _SPACED and element.get("rspace") != "0"
        return f" {text} " if is_sign or (element.tag == "mi" and len(text) > 1) else text
    parts = [_line(child) for child in element]
    match element.tag, parts:
        case "mphantom", _:
            return ""
        case "mspace", _:
            return " " * ("width" in element.attrib)
        case "mfrac", [above, below] if element.get("linethickness") == "0":
            return f"{above} choose {below}"
        case "mfrac", [above, below]:
            return f" {_grouped(above)}/{_grouped(below)} "
        case "msqrt", _:
            return "√" + _grouped("".join(parts))
        case "mroot", [base, degree]:
            return f"{_grouped(base)}^(1/{_grouped(degree)})"
        case "mover", [base, _] if element.get("accent") == "true":
            return base + _accent(element)
        case "msup" | "mover", [base, above]:
            return base.rstrip() + _raised(above)
        case "msub" | "munder", [base, below]:
            return base.rstrip() + _lowered(below)
        case "msubsup" | "munderover", [base, below, above]:
            return f"{base.rstrip()}{_lowered(below).rstrip()}{_raised(above)} "
        case "mtable", _:
            return "; ".join(part.strip() for part in parts)
        case "mtr", _:
            cells = [part for part in parts if part]
            return "".join(cell if cell[0] == " " else f", {cell}" for cell in cells).lstrip(",")
    return "".join(parts)


def _raised(text: str) -> str:
    text = text.strip()
    is_small = all(ord(each) in _RAISED for each in text)
    return text.translate(_RAISED) if is_small else f"^{_grouped(text)} "


def _lowered(text: str) -> str:
    return text.translate(_LOWERED) if text.isdecimal() else f"_{_grouped(text)} "


def _grouped(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"[\d.,]+|.", text) else f"({text})"


def _accent(element: Element) -> str:
    mark = element[1].text or ""
    return _ACCENTS.get(mark, mark)
