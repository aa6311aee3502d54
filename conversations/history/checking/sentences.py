"""Cuts an answer into its sentences, each with its place and its citations. It skips code."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from conversations.history.markdown import CITATION
from knowledge.search.sentences import split_sentences

_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.DOTALL | re.MULTILINE)
_LEAD = re.compile(r"[\s|]*(?:(?:[-*+>]|#+|\**\d{1,3}[.)]\**|\**\w+ \d\**:\**)\s+)*")
_LIST = re.compile(r"(?:\n+(?:[-*+]|\d{1,3}[.)]) .*(?:\n+ .*)*){2,50}")
CITATIONS = re.compile(rf"(?:{CITATION.pattern}[ ,]*)+")
_LONGEST_QUOTATION = 2000  # or one that is never closed would be read again for each sentence


class Sentence(NamedTuple):
    start: int
    end: int
    cites: set[int]
    opens: int  # the items of the list that it leads into
    is_quoted: bool  # as a block


def sentences_of(answer: str, numbers: Collection[int]) -> Iterator[Sentence]:
    prose = _FENCED.sub(lambda block: "\n" * len(block[0]), answer)
    for paragraph in re.finditer(r"[^\n]+(?:\n[^\n]+)*", prose):
        spans: list[list[int]] = []
        end = paragraph.start()
        for sentence in split_sentences(paragraph[0]):
            start = prose.index(sentence, end)
            end = start + len(sentence)
            # One that follows the full stop, or that ends a quotation, belongs before it.
            if spans and (late := CITATIONS.match(sentence)):
                spans[-1][1], start = start + len(late[0].rstrip(" ,")), start + len(late[0])
            before = prose[spans[-1][0] : start] if spans else ""
            is_open = before.count('"') % 2 or before.count("“") > before.count("”")
            is_near = len(before) < _LONGEST_QUOTATION and "\n" not in before
            if is_open and is_near and "„" not in before:
                spans[-1][1] = end
            elif start < end:
                lead = _LEAD.match(prose, start, end)
                spans.append(
                    [lead.end() if lead else start, start + len(prose[start:end].rstrip("| "))]
                )
        for start, end in spans:
            listed = _LIST.match(prose, end) if ":" in prose[end - 8 : end] else None
            opens = len(re.findall(r"(?m)^\S", listed[0])) if listed else 0
            yield Sentence(
                start,
                end,
                cited_in(prose[start:end], numbers),
                opens,
                prose.endswith("> ", 0, start),
            )


def cited_in(text: str, numbers: Collection[int]) -> set[int]:
    named = (int(n) for each in CITATION.findall(text) for n in each.split(","))
    return {number for number in named if number in numbers}
