"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
from collections.abc import Iterable

UTF8_MARK = "\ufeff"  # without it, Excel reads the system's own encoding


def as_text(cell: str) -> str:
    """A spreadsheet takes a cell that starts with one of these for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_of(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()
