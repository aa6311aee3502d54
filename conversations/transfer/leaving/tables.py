"""One of an answer's tables as CSV, in which numbers stay numbers and text stays text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from conversations.history.sources import readable_sources
from conversations.history.standing import WITHHELD
from conversations.models import Turn
from conversations.transfer.download import place_of
from conversations.transfer.leaving.blocks import (
    Block,
    Listing,
    Paragraph,
    Quote,
    Span,
    Table,
    read_blocks,
)
from conversations.transfer.leaving.plain import line_of
from ragchat.base.errors import Forbidden, NotFound
from ragchat.base.spreadsheets import UTF8_MARK, as_text, csv_of

# A plus before a whole number may be a dialling code's, and a lone dash means "none".
_SIGNED = re.compile(r"-[$€£¥]?\d[\d,. ]*[%€]?|\+\d+(?:[.,]\d+%?|%)|-")
# What a spreadsheet would rewrite: 007, a card's number, a code such as 12E3, and 5-7 as a date.
_REWRITTEN = re.compile(r"-?(?:0\d+|\d{12,})|\d+[eE]\d+|\d{1,2}[-/]\d{1,2}")


def table_as_csv(answer: Turn, number: int) -> str:
    """Of an answer as its owner reads it. Tables are counted from 1, in the order of the page."""
    if answer.withheld:
        raise Forbidden(WITHHELD.strip("*"))
    places = {each.number: place_of(each) for each in readable_sources([answer])[answer.pk]}
    tables = list(_tables(read_blocks(answer.content, places, lambda cited: places.get(cited, ""))))
    if number > len(tables):
        raise NotFound(f"This answer has no table {number}: it has {len(tables)}.")
    rows = tables[number - 1].rows
    return UTF8_MARK + csv_of((as_cell(_words(cell)) for cell in row) for row in rows)


def as_cell(text: str) -> str:
    hyphened = re.sub("^[−–](?=.)", "-", text)
    text = hyphened if _SIGNED.fullmatch(hyphened) else as_text(text)
    # Where Excel parts cells at semicolons, one would start there.
    text = re.sub(r"(?<=;)(?=[=+@-])", "'", text)
    return f"'{text}" if _REWRITTEN.fullmatch(text) else text


def _tables(blocks: Sequence[Block]) -> Iterator[Table]:
    for block in blocks:
        match block:
            case Table():
                yield block
            case Quote(inner):
                yield from _tables(inner)
            case Listing(items):
                yield from _tables([each for item in items for each in item])


def _words(cell: Paragraph) -> str:
    """Without its citations, unless they are all that it holds: then it names their sources."""
    kept: list[Span] = []
    for span in cell.spans:
        if not span.source:
            kept.append(span)
        elif kept:
            before = kept[-1].text.rstrip()
            kept[-1] = replace(kept[-1], text="" if before == "," else before)
    named = dict.fromkeys(span.text for span in cell.spans if span.source)
    return line_of(kept).strip() or "; ".join(named)
