"""Reduces a piece of HTML to its headings and text."""

from html.parser import HTMLParser

from knowledge.parsers.outline import Block
from knowledge.parsers.wrapping import join_wrapped

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_HIDDEN = {"script", "style", "template"}
_LINE_TAGS = {"br", "dd", "dt", "li", "tr"}
_BLOCK_TAGS = {
    *_HEADING_LEVELS,
    *("address", "article", "aside", "blockquote", "caption", "center", "details", "div", "dl"),
    *("figcaption", "figure", "footer", "header", "hr", "nav", "ol", "p", "pre", "section"),
    *("summary", "table", "title", "ul"),
}
_INLINE_TAGS = {
    *("a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd"),
    *("mark", "picture", "q", "s", "samp", "small", "source", "span", "strike", "strong", "sub"),
    *("sup", "tbody", "td", "tfoot", "th", "thead", "time", "tt", "u", "var", "video", "wbr"),
}
KNOWN_TAGS = _HIDDEN | _LINE_TAGS | _BLOCK_TAGS | _INLINE_TAGS


def html_blocks(html: str) -> list[Block]:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    reader.end_block()
    return reader.blocks


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._lines: list[list[str]] = [[]]
        self._hidden = False
        self._preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN:
            self._hidden = True
        elif tag in _BLOCK_TAGS:
            self.end_block()
            self._preformatted = tag == "pre"
        elif tag in _LINE_TAGS:
            self._lines.append([])
        elif tag in ("td", "th") and "".join(self._lines[-1]).strip():
            self._lines[-1].append("; ")
        elif tag == "img":
            self.handle_data(dict(attrs).get("alt") or "")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN:
            self._hidden = False
        elif tag in _BLOCK_TAGS:
            self.end_block(_HEADING_LEVELS.get(tag, 0))
            self._preformatted = False

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._lines[-1].append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # The base class raises on an unknown "<![", which browsers take for a comment.
        return self.parse_bogus_comment(i)

    def end_block(self, level: int = 0) -> None:
        lines = ["".join(parts) for parts in self._lines]
        if not self._preformatted:
            lines = [" ".join(join_wrapped(line.split("\n")).split()) for line in lines]
        text = "\n".join(filter(None, lines)).strip("\n").replace(" ; ", "; ")
        if text:
            self.blocks.append(Block(text, level))
        self._lines = [[]]
