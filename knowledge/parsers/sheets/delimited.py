"""CSV and TSV, with whatever separator the file turns out to use."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from knowledge.parsers.decoding import decode, tidy, without_fence
from knowledge.parsers.rows import check_cell_count, row_lines, to_row
from knowledge.parsers.types import Parsed, Section, Unreadable

# The comma loses ties, because it also occurs in sentences and in numbers.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = ":^~ "
_DECLARATION = re.compile(r'\s*"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FORCED_TEXT = re.compile(r'^="(.*)"$')  # How exports stop Excel from dropping leading zeros.
_SAMPLE_CHARACTERS = 2**17

csv.field_size_limit(2**30)


def parse(data: bytes) -> Parsed:
    return Parsed((Section("\n".join(row_lines(list(map(to_row, records_of(data)))))),))


def records_of(data: bytes) -> Iterator[list[str]]:
    text = without_fence(tidy(decode(data)))
    if declared := _DECLARATION.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _guess_separator(text[:_SAMPLE_CHARACTERS])
    check_cell_count(text.count(separator) + text.count("\n"))
    _check_quotes(text, separator)
    records = _records(text, separator)
    if '="' in text:
        records = ([_FORCED_TEXT.sub(r"\1", cell) for cell in record] for record in records)
    return records


def _records(text: str, separator: str) -> Iterator[list[str]]:
    # Quotes inside quotes are normally doubled, but databases put a backslash before them.
    is_escaped = '\\"' in text and re.search(r'\\"[^"\n,;\t|]', text)
    escape = "\\" if is_escaped else None
    return csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, escapechar=escape
    )


def _guess_separator(sample: str) -> str:
    best = max(_SEPARATORS, key=lambda separator: _regularity(sample, separator))
    if _regularity(sample, best):
        return best
    # These are common in plain text, so they count only where every row has several.
    for separator in _RARE_SEPARATORS:
        widths = _widths(sample, separator)
        if len(widths) > 2 and len(set(widths)) == 1 and widths[0] > 2:
            return separator
    return "\t"


def _regularity(sample: str, separator: str) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    widths = _widths(sample, separator)
    split = [width for width in widths if width > 1]
    if not split or (widths[0] == 1 and len(split) < max(2, len(widths) / 3)):
        return 0
    usual, times = Counter(split).most_common(1)[0]
    # Rows may be ragged, but the first that is split is seldom narrower than the rest.
    return (times + len(split)) / len(widths) - (0.5 if split[0] < usual else 0) / len(widths)


def _widths(sample: str, separator: str) -> list[int]:
    return [len(record) for record in islice(filter(None, _records(sample, separator)), 200)]


def _check_quotes(text: str, separator: str) -> None:
    """A quote that is never closed would swallow every row after it."""
    if '"' not in text:
        return
    [last] = deque(_records(f"{text}\n\0", separator), maxlen=1)
    if last != ["\0"]:
        line = text.count("\n") - last[-1].count("\n") + 2
        raise Unreadable(
            f"A quotation mark on line {line:,} is never closed, or the file is cut short. "
            "Correct it, or export the file again."
        )
