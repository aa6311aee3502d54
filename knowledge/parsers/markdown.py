"""Markdown: keeps the words and the structure, and drops the markup."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby, repeat

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.html import BLOCK_TAGS, all_blocks, load
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.prose import join_wrapped
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.types import Parsed, Unreadable

# The first line must look like a setting, because "---" is also a horizontal rule.
_FRONT_MATTER = re.compile(
    r"\s*(?:---|\+\+\+) *\n(?P<fields>[\w-]+ *[:=].*?\n)(?:---|\.\.\.|\+\+\+) *(?:\n|\Z)", re.DOTALL
)
_TITLE_FIELD = re.compile(r"^title *[:=] *(?:[>|]-?)?(.*(?:\n +.*)*)", re.MULTILINE | re.IGNORECASE)
_TAG_NAME = re.compile(r"</?([\w-]+)")
_KNOWN_TAGS = BLOCK_TAGS | {
    *("a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd"),
    *("mark", "picture", "q", "s", "samp", "script", "small", "source", "span", "strike", "strong"),
    *("style", "sub", "sup", "template", "time", "title", "tt", "u", "var", "video", "wbr"),
}
_SWALLOWING_TAGS = {"script", "style", "template", "title"}  # in a sentence, they are only named
_MARK = re.compile("\ue000([\\d.]+)\ue001")
# HTML can resume in the middle of a table, and outside one the cells' words would run together.
_OPEN_CELL = '<table role="presentation"><tr><td>'


def parse(data: bytes) -> Parsed:
    title, body = _split_front_matter(tidy(decode(data)))
    reader = MarkdownIt("js-default", {"html": True, "inline_definitions": True})
    tokens = list(_with_html_joined(reader.parse(body)))
    hidden = _take_out_hidden(tokens)
    try:
        blocks = [block for node in _top_level_nodes(tokens) for block in _blocks(node)]
    except RecursionError:
        raise Unreadable("The Markdown is nested too deeply. Add it as a .txt file.") from None
    if not title and blocks and blocks[0].level == 1:
        title = blocks[0].text
    return Parsed(to_sections(blocks), title, hidden=tuple(hidden))


def _split_front_matter(text: str) -> tuple[str, str]:
    front = _FRONT_MATTER.match(text)
    if not front:
        return "", text
    field = _TITLE_FIELD.search(front["fields"])
    title = field[1].strip() if field else ""
    if len(title) > 1 and title[0] == title[-1] and title[0] in "\"'":
        title = title[1:-1]
    return title, text[front.end() :]


def _with_html_joined(tokens: list[Token]) -> Iterator[Token]:
    """Markdown ends a piece of HTML at every blank line, even between the rows of a table."""
    for is_html, alike in groupby(tokens, key=lambda token: token.type == "html_block"):
        if is_html:
            pieces = list(alike)
            yield pieces[0].copy(content="\n".join(piece.content for piece in pieces))
        else:
            yield from alike


def _take_out_hidden(tokens: list[Token]) -> list[str]:
    """An element can hide Markdown, so the HTML is loaded with a mark in place of each piece."""
    pieces = [each for token in tokens for each in token.children or [token]]
    if not any(piece.type in ("html_block", "html_inline") for piece in pieces):
        return []
    skeleton = "<body>" + "".join(map(_skeleton, pieces, count()))
    hidden: list[str] = []
    parts = _MARK.split(load(skeleton, hidden).html or "")
    if not hidden:
        return []
    shown = dict(zip(parts[1::2], parts[::2], strict=False))  # each mark, and the HTML before it
    for number, piece in enumerate(pieces):
        if str(number) not in shown:
            # A block of HTML may end the element that hides its start, and go on.
            piece.content, piece.children = shown.get(f"{number}.", ""), None
            piece.attrs["href"] = ""
    return hidden


def _skeleton(piece: Token, number: int) -> str:
    mark = f"\ue000{number}\ue001"
    if piece.type == "html_block":
        return f"{mark}{piece.content}\ue000{number}.\ue001"
    if piece.type == "html_inline":
        name = _TAG_NAME.match(piece.content)
        is_tag = not name or name[1].lower() in _KNOWN_TAGS - _SWALLOWING_TAGS
        return mark + piece.content * is_tag
    if piece.type.rpartition("_")[0] in ("paragraph", "heading", "th", "td"):
        return "<p>" if piece.nesting > 0 else "</p>"  # which ends a tag that was left open
    return mark


def _top_level_nodes(tokens: list[Token]) -> Iterator[SyntaxTreeNode]:
    # One tree for each block, since a tree of a whole large file doubles the memory needed.
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            yield from SyntaxTreeNode(tokens[start:end]).children
            start = end


def _blocks(node: SyntaxTreeNode) -> Iterator[Block]:
    match node.type:
        case "heading":
            yield Block(_inline_text(node), level=int(node.tag[1]))
        case "paragraph":
            yield Block(_inline_text(node))
        case "fence" | "code_block":
            yield Block(node.content.strip("\n"))
        case "definition" if node.meta["label"].startswith("^"):
            # A footnote of one word has the shape of a link definition.
            yield Block(f"[{node.meta['label']}]: {node.meta['url']}")
        case "html_block":
            yield from all_blocks(_OPEN_CELL + node.content, [])
        case "bullet_list" | "ordered_list":
            yield Block("\n".join(_list_items(node)))
        case "table":
            yield Block("\n".join(_table_rows(node)))
        case _:
            for child in node.children:
                yield from _blocks(child)


def _list_items(node: SyntaxTreeNode) -> Iterator[str]:
    numbers = (f"{number}." for number in count(int(node.attrs.get("start", 1))))
    markers = numbers if node.type == "ordered_list" else repeat("-")
    for marker, item in zip(markers, node.children, strict=False):
        if text := "\n".join(block.text for block in _blocks(item)):
            yield f"{marker} {text}"


def _table_rows(table: SyntaxTreeNode) -> Iterator[str]:
    headers, *rows = (
        [_inline_text(cell).replace("\n", " ") for cell in row.children]
        for part in table.children
        for row in part.children
    )
    if not any(map(any, rows)):
        yield "; ".join(filter(None, headers))
    for row in filter(any, rows):
        cells = zip(headers, row, strict=False)
        yield "; ".join(f"{name}: {value}" if name else value for name, value in cells if value)


def _inline_text(node: SyntaxTreeNode) -> str:
    lines = _reduce(node.children).split("\n")
    return "\n".join(filter(None, (join_wrapped(line.split("\r")) for line in lines)))


def _reduce(nodes: Sequence[SyntaxTreeNode]) -> str:
    """The text of inline markup, with "\\n" for a deliberate break and "\\r" for a wrapped line."""
    runs = []
    inside: set[str] = set()
    for node in nodes:
        if node.type == "html_inline" and (name := _TAG_NAME.match(node.content)):
            (inside.discard if node.content.startswith("</") else inside.add)(name[1].lower())
        is_struck = node.type == "s" or not inside.isdisjoint(("s", "strike"))
        runs.append(run(_reduce_one(node), is_struck=is_struck, is_raised="sup" in inside))
    return join_runs(runs)


def _reduce_one(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "text_special" | "code_inline":
            return node.content
        case "softbreak":
            return "\r"
        case "hardbreak":
            return "\n"
        case "html_inline":
            return _reduce_tag(node.content)
        case "link":
            text, address = _reduce(node.children), str(node.attrs["href"])
            if text.startswith("^"):
                return f"[{text}]"  # A footnote mark.
            if node.markup == "autolink" or address == text or address[:1] in ("", "#"):
                return text
            return f"{text} ({address})"
        case _:
            return _reduce(node.children)


def _reduce_tag(tag: str) -> str:
    name = _TAG_NAME.match(tag)
    if not name:
        return ""
    if name[1].lower() in ("br", "li", "p"):
        return "\n"
    # What only looks like a tag, as in "ssh <username>", is part of the sentence.
    return "" if name[1].lower() in _KNOWN_TAGS else tag
