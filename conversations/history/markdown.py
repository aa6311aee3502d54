"""Turns an answer into safe HTML, with a button for each citation of a source that exists."""

import re
from collections.abc import Collection, Sequence
from typing import Any
from xml.etree import ElementTree

import nh3
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from conversations.history import formulas
from conversations.history import markdown_rules as rules

CITATION = re.compile(r"\[\^?(\d{1,3}(?:\s?,\s?\d{1,3}){0,9})\](?!\()")

_MARKUP = re.compile(
    r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)|\[(?=[^\[\]]*\](?:[:\[]|$))"
    rf"|\](?=\()|(?={CITATION.pattern})\[|^[#>+=-]"
    r"|(?<!\s)\$(?![0-9A-Za-z])|\$(?=\$)"  # a dollar that could end a formula
)
_LIST_NUMBER = re.compile(r"^([0-9]{1,9})(?=[.)](?:\s|$))")
_OPENS, _CLOSES = "⸠⸡"  # punctuation, so that the emphasis beside them is read as before
_DOUBT = re.compile(rf"{_OPENS}([^{_OPENS}{_CLOSES}]*){_CLOSES}(\d+){_CLOSES}")
DOUBT_MARK = re.compile(rf"{_OPENS}|{_CLOSES}(\d{{1,4}}){_CLOSES}")
_MATH_TAGS = """math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover
    munderover mmultiscripts mprescripts mtable mtr mtd mstyle mpadded mphantom menclose"""
_MATH_ATTRIBUTES = """display displaystyle scriptlevel mathvariant accent accentunder linethickness
    stretchy symmetric largeop movablelimits form lspace rspace minsize maxsize width notation"""
_TAGS = "p br hr strong em s a code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 button span"
_sanitiser = nh3.Cleaner(
    tags={*_TAGS.split(), *_MATH_TAGS.split(), "table", "thead", "tbody", "tr", "th", "td"},
    attributes={
        **{tag: {"class", *_MATH_ATTRIBUTES.split()} for tag in _MATH_TAGS.split()},
        "a": {"href", "title"},
        "button": {"class", "type", "data-source", "aria-label"},
        "code": {"class"},
        "ol": {"start"},
        "span": {"class"},
        "td": {"class"},
        "th": {"class"},
    },
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)


def render_answer(
    text: str, source_numbers: Collection[int], doubts: Sequence[Sequence[int]] = ()
) -> str:
    marked = with_doubt_marks(text, source_numbers, doubts)
    html = _markdown.render(marked, {"sources": source_numbers, "cited": set()})
    return _sanitiser.clean(_DOUBT.sub(_render_doubt, html) if marked != text else html)


def with_doubt_marks(
    text: str, source_numbers: Collection[int], doubts: Sequence[Sequence[int]]
) -> str:
    """`doubts` are sentences, each a start, an end, and the source that does support it or 0."""
    shown = [each for each in doubts if not each[2] or each[2] in source_numbers]
    text = re.sub(f"[{_OPENS}{_CLOSES}]", "|", text) if shown else text
    for start, end, source in reversed(shown):
        text = f"{text[:start]}{_OPENS}{text[start:end]}{_CLOSES}{source}{_CLOSES}{text[end:]}"
    return text


def _render_doubt(found: re.Match[str]) -> str:
    if number := int(found[2]):
        where = f'class="doubt-note" type="button" data-source="{number}"'
        return f"{found[1]} <button {where}>Found in source {number}</button>"
    note = '<span class="doubt-note">Not found in the sources</span>'
    return f'<span class="doubt">{found[1]}</span> {note}'


def parse_answer(text: str, source_numbers: Collection[int] = ()) -> list[Token]:
    return _markdown.parse(text, {"sources": source_numbers, "cited": set()})


def citations_in(text: str, source_numbers: Collection[int]) -> set[int]:
    cited: set[int] = set()
    _markdown.parse(text, {"sources": source_numbers, "cited": cited})
    return cited


def as_markdown(line: str) -> str:
    """Markdown that shows a line of plain text as it is, with no more escapes than it needs."""
    return _LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", line.strip()))


def as_plain(text: str) -> str:
    """An answer's words, without its markup."""
    return "\n".join(
        "".join("\n" if "break" in t.type else t.content for t in block.children or [block])
        for block in parse_answer(text)
        if block.content
    )


def _read_citation(state: StateInline, silent: bool) -> bool:
    match = CITATION.match(state.src, state.pos, state.posMax)
    # Silent is how a link looks through its own label, where a button has no place.
    if not match or silent or state.linkLevel:
        return False
    numbers = [int(number) for number in match[1].split(",")]
    if not any(number in state.env["sources"] for number in numbers):
        return False
    for number in numbers:
        if number in state.env["sources"]:
            state.push("citation", "", 0).meta["number"] = number
            state.env["cited"].add(number)
        else:
            state.pending += f"[{number}]"
    state.pos = match.end()
    return True


def _render_citation(renderer: Any, tokens: Sequence[Token], i: int, *rest: Any) -> str:
    number = tokens[i].meta["number"]
    return (
        f'<button type="button" class="citation" data-source="{number}" '
        f'aria-label="Source {number}">{number}</button>'
    )


def _render_image(renderer: Any, tokens: Sequence[Token], i: int, *rest: Any) -> str:
    """Only its description: an image's address can carry the conversation to another host."""
    return f"[image: {nh3.escape(tokens[i].content)}]"


def _render_formula(renderer: Any, tokens: Sequence[Token], i: int, *rest: Any) -> str:
    """A doubt that starts or ends inside it takes in all of it."""
    token = tokens[i]
    math = formulas.mathml_of(DOUBT_MARK.sub("", token.content), token.meta["apart"])
    if math is None:
        return escapeHtml(token.markup)
    marks = [found[0] for found in DOUBT_MARK.finditer(token.content)] or [""]
    before, after = marks[0] * (marks[0] == _OPENS), marks[-1] * (marks[-1] != _OPENS)
    return f"{before}{ElementTree.tostring(math, 'unicode')}{after}"


def _render_cell(renderer: Any, tokens: Sequence[Token], i: int, *rest: Any) -> str:
    """The content security policy forbids the style attribute that would align it."""
    alignment = str(tokens[i].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[i].tag} class="align-{alignment}">' if alignment else f"<{tokens[i].tag}>"


_markdown = MarkdownIt(
    "commonmark", {"html": False, "breaks": True, "maxNesting": rules.DEEPEST + 3}
)
_markdown.use(rules.limit_labels)
_markdown.enable(["table", "strikethrough"])
_markdown.disable("reference")  # "[1]: a source" would vanish, and turn every [1] into a link
_markdown.block.ruler.at("table", rules.read_table, {"alt": ["paragraph"]})
_markdown.block.ruler.before("table", "too_deep", rules.read_too_deep)
_markdown.block.ruler.before(
    "lheading", "formula", formulas.read_formula_lines, {"alt": ["paragraph"]}
)
_markdown.inline.ruler.before("escape", "formula", formulas.read_formula)
_markdown.inline.ruler.before("link", "citation", _read_citation)
_markdown.core.ruler.before("text_join", "break_cells", rules.break_cells)
_markdown.core.ruler.push("link_addresses", rules.link_addresses)
_markdown.add_render_rule("formula", _render_formula)
_markdown.add_render_rule("citation", _render_citation)
_markdown.add_render_rule("image", _render_image)
_markdown.add_render_rule("th_open", _render_cell)
_markdown.add_render_rule("td_open", _render_cell)
