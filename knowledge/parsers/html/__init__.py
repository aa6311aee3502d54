"""Web pages, parsed as a browser would and read without their navigation."""

import re

from selectolax.lexbor import LexborHTMLParser

from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.html.blocks import to_blocks
from knowledge.parsers.html.navigation import main_content, remove_unseen
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.titles import real_title
from knowledge.parsers.types import Parsed

# Browsers ignore the slash in XHTML's <script/>, and take the rest of the page for the script.
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe|a)\b([^<>]*(?<=[\"' ]))?/>", re.I)


def parse(data: bytes) -> Parsed:
    text = tidy(decode(data))
    page = _load(text)
    named = page.css_first("title")
    title = real_title(named.text()) if named else ""
    # A page that is nothing but links, such as a directory, is still a document.
    blocks = to_blocks(main_content(page)) or all_blocks(text)
    if not title and blocks and blocks[0].level == 1:
        title = blocks[0].text
    return Parsed(to_sections(blocks), title)


def all_blocks(text: str) -> list[Block]:
    """For HTML that has no navigation to remove, such as a chapter or an email."""
    return to_blocks(_load(text).body)


def _load(text: str) -> LexborHTMLParser:
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", text))
    remove_unseen(page)
    return page
