"""A document's outline: its title, and its headings and paragraphs grouped into sections."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from knowledge.parsers.types import Section

# A heading is repeated with every passage under it, so a longer one is treated as text.
LONGEST_HEADING = 200

_PLACEHOLDER = re.compile(
    r"untitled.*|microsoft \w+ - .*|powerpoint[ -]pr\w+|pr\w+ (?:de |di |do )?powerpoint"
    r"|word document|slide 1|.*\.[a-z]{3,4}|about:blank"
    r"|\(?(?:anonymous|unspecified|unknown|no title)\)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, list or table; or, with a level, a heading (1 is the outermost)."""

    text: str
    level: int = 0
    page: int | None = None
    is_item: bool = False  # Items that follow each other make one list.


def to_sections(blocks: Iterable[Block]) -> tuple[Section, ...]:
    places = groupby(
        _under_headings(_with_lists(blocks)), key=lambda part: (part.heading, part.page)
    )
    return tuple(
        Section("\n\n".join(part.text for part in parts), heading, page)
        for (heading, page), parts in places
    )


def _with_lists(blocks: Iterable[Block]) -> Iterator[Block]:
    for is_list, run in groupby(blocks, key=lambda block: block.is_item and not block.level):
        if is_list:
            items = list(run)
            yield Block("\n".join(item.text for item in items if item.text), page=items[0].page)
        else:
            yield from run


def _under_headings(blocks: Iterable[Block]) -> Iterator[Section]:
    above: list[Block] = []
    last_heading_is_bare = False

    def path() -> str:
        return " > ".join(heading.text for heading in above)

    def demote_last_heading() -> Section:
        # With nothing under it a heading would not be indexed, so it becomes its parent's text.
        heading = above.pop()
        return Section(heading.text, path(), heading.page)

    for block in blocks:
        if not block.text.strip():
            continue
        if block.level and len(block.text) <= LONGEST_HEADING:
            if last_heading_is_bare and above[-1].level >= block.level:
                yield demote_last_heading()
            above[:] = [*(heading for heading in above if heading.level < block.level), block]
            last_heading_is_bare = True
        else:
            yield Section(block.text, path(), block.page)
            last_heading_is_bare = False
    if last_heading_is_bare:
        yield demote_last_heading()


def real_title(title: str) -> str:
    """Empty if a program filled the title in."""
    return "" if _PLACEHOLDER.fullmatch(title.strip()) else title.strip()
