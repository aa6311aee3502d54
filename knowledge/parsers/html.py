"""Web pages, parsed as a browser would and read without their navigation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.hidden import COMMENTS, DELETIONS, TEXT
from knowledge.parsers.outline import Block, real_title, to_sections
from knowledge.parsers.prose import UNSPACED, with_address
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.symbols import is_symbol_font
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.types import Parsed

# Browsers ignore the slash in XHTML's <script/>, and take the rest of the page for the script.
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe|a)\b([^<>]*(?<=[\"' ]))?/>", re.I)

_UNSEEN_TAGS = {"script", "style", "template", "svg", "iframe", "select", "rt", "rp"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# These are hidden only until the reader clicks.
_FOLDED = re.compile(r"accordion|collaps|answer|panel|faq|tab-|until-found", re.IGNORECASE)
_NAME = re.compile(r"[\w-]+")
_STRIKING_STYLE = re.compile(r"text-decoration[\w-]{0,20}\s*:[^;:]*line-through", re.IGNORECASE)
_FONT_STYLE = re.compile(r"(?<![\w-])font-family\s*:([^;]*)", re.IGNORECASE)
_NAVIGATION_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"}
_NAVIGATION_NAME = re.compile(
    r"(?<![a-z])(?:(?:top|main|side|sub)?(?:nav|menu)(?:bar|box|igation)?|sidebar|breadcrumbs?"
    r"|header|footer|toc|pagination|share|social|related|catlinks|dropdown)(?![a-z])"
)
_NEVER_CONTENT = re.compile(
    r"(?:cookie|consent)[-_]?(?:banner|bar|notice|popup)|editsection|headerlink|skip[-_]?(?:to|link)"
)

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = {
    *_HEADING_LEVELS,
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend"),
    *("li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "ul"),
    *("tbody", "td", "tfoot", "th", "thead", "tr"),
}
_WRAP_IN_UNSPACED = re.compile(f"(?<={UNSPACED.pattern})\n[ \t]*(?={UNSPACED.pattern})")
_SPACE = re.compile(r"\s+")


def parse(data: bytes) -> Parsed:
    text = tidy(decode(data))
    hidden: list[str] = []
    page = load(text, hidden)
    named = page.css_first("title")
    title = real_title(named.text()) if named else ""
    # A page that is nothing but links, such as a directory, is still a document.
    blocks = _blocks(_formatted(_main_content(page))) or all_blocks(text, hidden)
    if not title and blocks and blocks[0].level == 1:
        title = blocks[0].text
    return Parsed(to_sections(blocks), title, hidden=tuple(hidden))


def all_blocks(text: str, hidden: list[str]) -> list[Block]:
    """For HTML that has no navigation to remove, such as a chapter or an email."""
    return _blocks(_formatted(load(text, hidden).body))


def load(text: str, hidden: list[str]) -> LexborHTMLParser:
    """Adds to `hidden` what it leaves out."""
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", text))
    if page.body:
        _remove(page.body, lambda node: node.tag in _UNSEEN_TAGS)
        targets = cache(lambda: _targets(page))
        _remove(page.body, lambda node: _note_if_hidden(node, hidden, targets))
        hidden += [COMMENTS] * any(map(_is_remark, page.body.traverse(include_text=True)))
    return page


def _formatted(root: LexborNode | None) -> LexborNode | None:
    """Rewrites the text that is struck out or set in a font of signs."""
    waiting = [(root, "", False)] if root else []
    while waiting:
        node, font, is_struck = waiting.pop()
        if node.is_text_node and (is_struck or is_symbol_font(font)):
            text = _SPACE.sub(" ", node.text_content or "")
            node.replace_with(join_runs([run(text, font, is_struck)]))
        elif node.is_element_node:
            style = node.attributes.get("style") or ""
            named = _FONT_STYLE.search(style)
            font = (named[1] if named else node.attributes.get("face") or font).partition(",")[0]
            is_struck |= node.tag in ("s", "strike") or bool(_STRIKING_STYLE.search(style))
            waiting += ((child, font, is_struck) for child in node.iter(include_text=True))
    return root


def _main_content(page: LexborHTMLParser) -> LexborNode | None:
    if page.body is None:
        return None
    mains = page.css("main") or page.css("[role=main]")
    root = mains[0] if len(mains) == 1 and mains[0].text(strip=True) else page.body
    length = len(root.text(strip=True))
    _remove(root, lambda node: _is_navigation(node, length))
    return root


def _remove(root: LexborNode, is_unwanted: Callable[[LexborNode], bool]) -> None:
    waiting = list(root.iter())
    while waiting:
        node = waiting.pop()
        if not node.is_element_node:
            continue
        if is_unwanted(node):
            node.decompose()
        else:
            waiting += node.iter()


def _targets(page: LexborHTMLParser) -> set[str]:
    """The words by which a link or a button may point to the element that it opens."""
    return {
        word
        for node in page.css("*")
        for name, value in node.attributes.items()
        if name in ("href", "aria-controls") or name.startswith(("on", "data-"))
        for word in _NAME.findall(value or "")
    }


def _is_panel(node: LexborNode, targets: Callable[[], set[str]]) -> bool:
    if any(_FOLDED.search(node.attributes.get(name) or "") for name in ("class", "role", "hidden")):
        return True
    return bool(_FOLDED.search(node.id or "")) and node.id in targets()


def _note_if_hidden(node: LexborNode, hidden: list[str], targets: Callable[[], set[str]]) -> bool:
    attributes = node.attributes
    is_hidden = "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
    is_hidden = is_hidden and not _is_panel(node, targets)
    if (is_hidden or node.tag == "del") and node.text(strip=True):
        hidden.append(TEXT if is_hidden else DELETIONS)
    return is_hidden or node.tag == "del"


def _is_remark(node: LexborNode) -> bool:
    """Programs leave one-word marks and conditions."""
    comment = (node.is_comment_node and node.comment_content) or ""
    return len(comment.split()) > 1 and not comment.startswith("[if")


def _is_navigation(node: LexborNode, page_length: int) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}".lower()
    if node.tag in ("nav", "noscript") or attributes.get("role") in _NAVIGATION_ROLES:
        # An unclosed tag can leave the whole page inside its menu.
        return not node.css_first("h1") or _share_of_links(node) > 0.5
    if _NEVER_CONTENT.search(names):
        return len(node.text(strip=True)) < page_length / 2 or _share_of_links(node) > 0.5
    if node.tag not in ("header", "footer", "aside") and not _NAVIGATION_NAME.search(names):
        return False
    if node.css_first("h1, main, article") or node.tag in ("tr", "td", "th", "a", "span"):
        return False
    is_footer = node.tag == "footer" or attributes.get("id") == "footer"
    return _share_of_links(node) > 0.5 or (is_footer and not _is_inside_content(node))


def _share_of_links(node: LexborNode) -> float:
    linked = sum(len(link.text(strip=True)) for link in node.css("a[href]"))
    return linked / max(1, len(node.text(strip=True)))


def _is_inside_content(node: LexborNode) -> bool:
    parent = node.parent
    while parent and parent.tag not in ("article", "main", "section", "blockquote", "figure"):
        parent = parent.parent
    return parent is not None


def _blocks(parent: LexborNode | None) -> list[Block]:
    blocks: list[Block] = []
    words: list[str] = []
    for piece in _pieces(parent) if parent else ():
        if isinstance(piece, str):
            words.append(piece)
        else:
            blocks += _paragraph(words) + _element(piece)
            words = []
    return blocks + _paragraph(words)


def _pieces(parent: LexborNode) -> Iterator[str | LexborNode]:
    """Text and block elements. Not recursive, as old pages leave thousands of tags unclosed."""
    waiting = list(parent.iter(include_text=True))[::-1]
    while waiting:
        node = waiting.pop()
        if node.is_text_node:
            yield run(_SPACE.sub(" ", _WRAP_IN_UNSPACED.sub("", node.text_content or "")))
        elif node.tag in BLOCK_TAGS:
            yield node
        elif node.tag == "br":
            yield "\n"
        elif node.tag == "img":
            yield f" {node.attributes.get('alt') or ''} "
        elif node.tag == "sup" and (node.text().isdecimal() or not node.css_first("a, img")):
            yield run(_SPACE.sub(" ", node.text()), is_raised=True)
        elif node.tag == "a" and (href := node.attributes.get("href") or "").startswith("mailto:"):
            yield with_address(_SPACE.sub(" ", node.text()), href.partition("?")[0])
        elif node.is_element_node and node.tag not in ("annotation", "title"):
            waiting += list(node.iter(include_text=True))[::-1]


def _paragraph(words: list[str]) -> list[Block]:
    lines = (" ".join(line.split()) for line in join_runs(words).split("\n"))
    text = "\n".join(filter(None, lines))
    return [Block(text)] if text else []


def _element(node: LexborNode) -> list[Block]:
    match node.tag:
        case "pre":
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            return [Block(node.text().strip("\n"))]
        case "table" if not _is_layout(node):
            return _table(node)
        case "ul" | "ol":
            return _list(node)
        case tag if tag in _HEADING_LEVELS:
            text = " ".join(block.text for block in _blocks(node))
            return [Block(text.replace("\n", " "), _HEADING_LEVELS[tag])]
    return _blocks(node)


def _list(node: LexborNode) -> list[Block]:
    blocks: list[Block] = []
    number = _number(node, "start", 1) - 1
    for piece in _pieces(node):
        item = _paragraph([piece]) if isinstance(piece, str) else _element(piece)
        if not isinstance(piece, str) and piece.tag == "li":
            number = _number(piece, "value", number + 1)
            if item and not (item[0].level or item[0].is_item):
                marker = f"{number}." if node.tag == "ol" else "-"
                item[0] = replace(item[0], text=f"{marker} {item[0].text}", is_item=True)
        blocks += item
    return blocks


def _is_layout(table: LexborNode) -> bool:
    if table.attributes.get("role") == "presentation":
        return True
    has_headers = any(cell.tag == "th" for row in _rows(table) for cell in row.iter())
    return not has_headers and table.css_first("td h1, td h2, td h3") is not None


def _table(table: LexborNode) -> list[Block]:
    captions = [block for part in table.iter() if part.tag == "caption" for block in _blocks(part)]
    rows = [
        [_cell(cell) for cell in row.iter() if cell.tag in ("td", "th")] for row in _rows(table)
    ]
    return captions + table_blocks(rows)


def _rows(table: LexborNode) -> Iterator[LexborNode]:
    for tag in ("thead", "tbody", "tfoot"):
        for group in table.iter():
            if group.tag == tag:
                yield from (row for row in group.iter() if row.tag == "tr")


def _cell(cell: LexborNode) -> Cell:
    bold = [child for child in cell.iter() if child.tag in ("b", "strong")]
    is_bold = bool(bold) and bold[0].text(strip=True) == cell.text(strip=True)
    return Cell(
        _blocks(cell),
        columns=_number(cell, "colspan", 1) or 1,
        rows=_number(cell, "rowspan", 1) or 1,
        stands_out=cell.tag == "th" or is_bold,
    )


def _number(node: LexborNode, name: str, default: int) -> int:
    value = (node.attributes.get(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
