"""An answer as the page reads it, in the few shapes that every way out has to write."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from markdown_it.token import Token

from conversations.history.formulas import mathml_of
from conversations.history.markdown import DOUBT_MARK, parse_answer
from conversations.transfer.download import SAFE_ADDRESS
from conversations.transfer.leaving.formulas import as_line

_DIRECTIONS = {"L": "L", "R": "R", "AL": "R"}


@dataclass(frozen=True)
class Span:
    text: str
    styles: frozenset[str] = frozenset()  # by their tags: strong, em, s and code
    link: str = ""
    source: int = 0  # the number that it cites


@dataclass(frozen=True)
class Paragraph:
    spans: list[Span]
    heading: int = 0
    alignment: str = ""  # a cell's

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Quote:
    blocks: list["Block"]


@dataclass(frozen=True)
class Listing:
    items: list[list["Block"]]
    start: int | None  # None for bullets


@dataclass(frozen=True)
class Table:
    rows: list[list[Paragraph]]  # the first is its head


class Rule:
    pass


Block = Paragraph | Code | Quote | Listing | Table | Rule
Cite = Callable[[int], str]


def read_blocks(markdown: str, source_numbers: Iterable[int], cite: Cite) -> list[Block]:
    """`cite` gives the text for a citation, and for the number in a doubt's mark."""
    return list(_blocks(iter(parse_answer(markdown, set(source_numbers))), cite))


def directions_in(text: str) -> str:
    """For each character: L, R, or a space if it follows its neighbours."""
    return "".join(_DIRECTIONS.get(unicodedata.bidirectional(each), " ") for each in text)


def is_right_to_left(block: Block) -> bool:
    """By its first letter, as on the page."""
    match block:
        case Paragraph():
            return directions_in(block.text).lstrip().startswith("R")
        case Table([head, *_]):
            return is_right_to_left(Paragraph([span for cell in head for span in cell.spans]))
        case Quote([first, *_]) | Listing([[first, *_], *_]):
            return is_right_to_left(first)
    return False


def _blocks(tokens: Iterator[Token], cite: Cite) -> Iterator[Block]:
    """Reads up to the end of whatever holds them."""
    for token in _inside(tokens):
        match token.tag:
            case "code":
                yield Code(DOUBT_MARK.sub("", token.content).removesuffix("\n"))
            case "hr":
                yield Rule()
            case "blockquote":
                yield Quote(list(_blocks(tokens, cite)))
            case "ul" | "ol":
                start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
                yield Listing([list(_blocks(tokens, cite)) for _ in _inside(tokens)], start)
            case "table":
                rows = (row for _ in _inside(tokens) for row in _inside(tokens))
                yield Table([[_paragraph(c, tokens, cite) for c in _inside(tokens)] for _ in rows])
            case _:
                yield _paragraph(token, tokens, cite)


def _inside(tokens: Iterator[Token]) -> Iterator[Token]:
    return takewhile(lambda token: token.nesting >= 0, tokens)


def _paragraph(opening: Token, tokens: Iterator[Token], cite: Cite) -> Paragraph:
    [inline] = _inside(tokens)
    return Paragraph(
        [span for span in _spans(inline.children or (), cite) if span.text],
        heading=int(opening.tag[1]) if opening.type == "heading_open" else 0,
        alignment=str(opening.attrs.get("style", "")).removeprefix("text-align:"),
    )


def _spans(tokens: Iterable[Token], cite: Cite) -> Iterator[Span]:
    opened: Counter[str] = Counter()
    link, just_cited = "", set[str]()  # two passages of one place have one number
    for token in tokens:
        if token.content.strip():
            just_cited.clear()
        styles, text = frozenset(+opened), DOUBT_MARK.sub("", token.content)
        match token.type:
            case "link_open" | "link_close":
                address = str(token.attrs.get("href", ""))
                link = address if SAFE_ADDRESS.match(address) else ""
            case "softbreak" | "hardbreak":
                yield Span("\n", link=link)
            case "code_inline":
                yield Span(text, styles | {"code"}, link)
            case "citation":
                if (mark := cite(token.meta["number"])) not in just_cited:
                    yield Span(mark, source=token.meta["number"])
                just_cited.add(mark)
            case "image":
                yield Span(f"[image: {text}]", styles, link)
            case "formula":
                math = mathml_of(text, token.meta["apart"])
                line = DOUBT_MARK.sub("", token.markup) if math is None else as_line(math)
                yield Span(line, styles, link)
            case "text":
                noted = DOUBT_MARK.sub(lambda mark: _doubt(mark[1], cite), token.content)
                yield Span(noted, styles, link)
            case _:
                opened[token.tag] += token.nesting
        if token.type != "text":
            for number in DOUBT_MARK.findall(token.content):
                yield Span(_doubt(number, cite), link=link)


def _doubt(number: str | None, cite: Cite) -> str:
    return f" {cite(int(number))}" if number else ""
