"""Gives the rows of a PDF's table their headers, where the columns clearly line up."""

from knowledge.parsers.headers import Row, is_header, is_surely_header
from knowledge.parsers.pdf.lines import Line
from knowledge.parsers.rows import row_lines


def labelled_rows(lines: list[Line]) -> list[str] | None:
    """None unless the lines are such a table: a wrong header would be worse than none."""
    if len(lines) < 3 or not all(line.cells for line in lines):
        return None
    header, *rows = (_row(line, lines[0].cells) for line in lines)
    if not header or not all(rows):
        return None
    is_set_apart = lines[0].bold and not lines[1].bold
    if not (is_set_apart or is_surely_header(header, rows)) or not is_header(header, rows):
        return None
    return row_lines([header, *rows], has_header=True)


def _row(line: Line, headers: tuple[Line, ...]) -> Row:
    """Empty unless each cell lies under one header of its own."""
    row: Row = {}
    for cell in line.cells:
        above = [
            column
            for column, header in enumerate(headers)
            if header.left < cell.right and cell.left < header.right
        ]
        if not above and len(line.cells) == len(headers):
            above = [len(row)]
        if len(above) != 1 or above[0] in row:
            return {}
        row[above[0]] = cell.text
    return row
