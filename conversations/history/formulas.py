"""Finds LaTeX in an answer, and makes MathML of it. Prices and escaped brackets stay text."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from math_core import LatexError, LatexToMathML

MAX_COMMANDS = 400  # and groups. The converter recurses natively, so its depth must be bounded.
_MAX_LINES = 60
_DEEPEST = 60

# None reads past the next delimiter, so a text of many openings is read in linear time.
_FORMULA = re.compile(
    r"""\\\( (?P<round> (?:[^\\`]|\\[^()])++ ) \\\)
      | \\\[ (?P<square> (?:[^\\`]|\\[^\[\]])++ ) \\\] (?!\()
      | (?<!\$) \$\$ (?P<double> (?:[^\\`$]|\\.)++ ) \$\$ (?!\$)
      | (?<![0-9A-Za-z$]) \$ (?![\s)\],.;:/*]) (?P<single> (?:[^\\`$\n]|\\[^\n])++ )
        (?<![\s(\[/]) \$ (?![0-9A-Za-z$])""",
    re.VERBOSE | re.DOTALL,
)
_OPENING_LINE = re.compile(r"[^\w\s\\$`]?(\$\$|\\\[)")  # a doubt's mark may come first
_SIGN = re.compile(r"[\\^_=+<>]")
_PROSE = re.compile(r"[^\W\d]{2}")
_DEFINITION = re.compile(r"\\(?:[a-z]*(?:def|command)|let)(?![a-zA-Z])")  # it could multiply itself
_INVISIBLE = re.compile("&ApplyFunction;|[\u2061-\u2064]")
_ALIGNMENT = re.compile("text-align: (left|right)")

_converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)


def read_formula(state: StateInline, silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if not found or not (kind := found.lastgroup) or not _is_maths(found[kind], kind):
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.content, token.markup = found[kind], found[0]
        token.meta["apart"] = kind in ("square", "double")
    state.pos = found.end()
    return True


def read_formula_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a formula in one paragraph, though a line of it may look like a list or a heading."""
    opening = _OPENING_LINE.match(state.src, state.bMarks[start] + state.tShift[start])
    closer = "$$" if opening and opening[1] == "$$" else r"\]"
    if not opening or closer in state.src[opening.end() : state.eMarks[start]]:
        return False
    for last in range(start + 1, min(end, start + _MAX_LINES)):
        if state.isEmpty(last) or state.sCount[last] < state.blkIndent:
            return False
        if closer in state.src[state.bMarks[last] : state.eMarks[last]]:
            break
    else:
        return False
    if not silent:
        state.push("paragraph_open", "p", 1)
        inline = state.push("inline", "", 0)
        inline.content = state.getLines(start, last + 1, state.blkIndent, False).strip()
        inline.children = []
        state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def mathml_of(latex: str, apart: bool) -> Element | None:
    """None if it cannot be read, and is to be shown as it was written."""
    if latex.count("\\") + latex.count("{") > MAX_COMMANDS or _DEFINITION.search(latex):
        return None
    latex = re.sub(r"\\?%", r"\\%{}", latex)  # or the rest of the line is lost, as a comment
    if r"\begin" not in latex and (r"\\" in latex or r"\tag" in latex):
        latex = rf"\begin{{gather*}}{latex}\end{{gather*}}"
    try:
        markup = _converter.convert_with_local_state(latex, displaystyle=apart)
        math = ElementTree.fromstring(_INVISIBLE.sub("", markup))
    except (LatexError, ElementTree.ParseError):
        return None
    for cell in math.iter("mtd"):  # the content security policy forbids its style attribute
        if alignment := _ALIGNMENT.search(cell.get("style", "")):
            cell.set("class", f"align-{alignment[1]}")
    level = [math]
    for _ in range(_DEEPEST):
        level = [child for element in level for child in element]
    return None if level else math


def _is_maths(latex: str, kind: str) -> bool:
    """Dollars and escaped brackets have other uses, so around words they need a sign of maths."""
    if kind == "round" or _SIGN.search(latex):
        return True
    if kind == "square" and not latex[0].isspace():
        return False
    return not _PROSE.search(latex) or (latex.isascii() and " " not in latex)
