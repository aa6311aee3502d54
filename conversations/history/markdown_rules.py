"""Where answers are read otherwise than CommonMark: limits, bare addresses and breaks in cells."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

MAX_COLUMNS = 63  # as in Word
MAX_CELLS = 20_000
DEEPEST = 40  # a list takes two levels
MAX_LABEL_STEPS = 50_000  # a link takes about three
BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)

# It ends at a space or a quotation mark, and at other scripts' punctuation.
_ADDRESS = re.compile(
    r"""(?<![0-9A-Za-z@./])(?<!=["'])(?:https?://|www\.)\w"""  # an attribute's is code
    r"""[^\s<>"`|\\«»\u060c\u061b\u061f\u2000-\u206f\u2e00-\u2e7f\u3000-\u303f\uff00-\uff65]*""",
    re.IGNORECASE,
)
_OPENERS = {")": "(", "]": "[", "}": "{"}


def read_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are padded, so a text gets no more cells than it has characters.

    What is beyond the limits is shown as it was written, and noted as `is_cut`.
    """
    if not rules_block.table(state, start, end, True):
        return False
    columns = len(re.findall("-+", state.getLines(start + 1, start + 2, state.blkIndent, False)))
    left = state.env.setdefault("cells_left", min(len(state.src), MAX_CELLS))
    if columns > MAX_COLUMNS or left < 2 * columns:
        state.env["is_cut"] = True
        return False
    if not silent:
        limit = start + 1 + left // columns
        rules_block.table(state, start, min(end, limit), False)
        if state.line == limit:
            state.env["is_cut"] = True
        state.env["cells_left"] -= columns * (state.line - start - 1)
    return True


def read_too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """As text. At its own limit, the parser would drop the rest of the answer."""
    return state.level >= DEEPEST and rules_block.paragraph(state, start, end, silent)


def limit_labels(parser: MarkdownIt) -> None:
    """Each [ looks ahead for its ], over the same text again. Past the limit it is just a [."""
    skip = parser.inline.skipToken

    def skip_within_limit(state: StateInline) -> None:
        state.env["label_steps"] = state.env.get("label_steps", 0) + 1
        if state.env["label_steps"] <= MAX_LABEL_STEPS:
            skip(state)
        else:
            state.env["is_cut"], state.pos = True, state.posMax

    parser.inline.skipToken = skip_within_limit  # type: ignore[method-assign]


def break_cells(state: StateCore) -> None:
    """A cell has no other way to hold two lines. It runs while an escaped < is still apart."""
    for opening, cell in pairwise(state.tokens):
        if opening.type in ("th_open", "td_open") and BREAK.search(cell.content):
            cell.children = [part for token in cell.children or () for part in _broken(token)]


def link_addresses(state: StateCore) -> None:
    """It runs last, so that an address takes in its escapes, and not the citation after it."""
    for block in state.tokens:
        if block.children and _ADDRESS.search(block.content):
            block.children = list(_linked(block.children, state))


def _broken(token: Token) -> Iterator[Token]:
    if token.type != "text":
        yield token
        return
    for place, line in enumerate(BREAK.split(token.content)):
        if place:
            yield Token("hardbreak", "br", 0)
        yield _text(line)


def _linked(tokens: list[Token], state: StateCore) -> Iterator[Token]:
    links_open = 0
    for token in tokens:
        links_open += token.nesting * (token.tag == "a")
        if links_open or token.type != "text":
            yield token
            continue
        done = 0
        for found in _ADDRESS.finditer(token.content):
            address = _trimmed(found[0])
            whole = f"https://{address}" if address[0] in "wW" else address
            yield _text(token.content[done : found.start()])
            yield Token("link_open", "a", 1, {"href": state.md.normalizeLink(whole)})
            yield from (_text(address), Token("link_close", "a", -1))
            done = found.start() + len(address)
        yield _text(token.content[done:])


def _trimmed(address: str) -> str:
    """Without the sentence's own punctuation, or a bracket that opened before it."""
    spare = {end: address.count(end) - address.count(start) for end, start in _OPENERS.items()}
    length = len(address)
    while (last := address[length - 1]) in ".,;:!?'*" or spare.get(last, 0) > 0:
        spare[last] = spare.get(last, 0) - 1
        length -= 1
    return address[:length]


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
