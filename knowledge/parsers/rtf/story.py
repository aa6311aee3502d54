"""Collects RTF's flat run of text and marks into paragraphs and tables."""

from dataclasses import replace

from knowledge.parsers.outline import Block
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.wrapping import LIST_MARKER


class Story:
    """The body of a document, or one of its footnotes, text boxes, headers or footers."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.asides: list[Block] = []
        self.is_bold = True
        self._blocks: list[Block] = []
        self._cell: list[Block] = []
        self._row: list[Cell] = []
        self._table: list[list[Cell]] = []
        self._merges: list[str] = []
        self._next_merge = ""
        self._is_header_row = False

    def end_paragraph(self, level: int = 0, in_table: bool = False) -> None:
        # Characters beyond the first 65,536 arrive as two halves.
        halves = "".join(self.words).encode("utf-16", "surrogatepass")
        text = halves.decode("utf-16", "ignore").strip()
        blocks = [Block(text, level, is_item=bool(LIST_MARKER.match(text))), *self.asides]
        self.words, self.asides = [], []
        if in_table:
            self._cell += blocks
            return
        if self._table or self._row:
            self._blocks += table_blocks([row for row in (*self._table, self._row) if row])
        self._blocks += self._cell + blocks
        self._table, self._row, self._cell, self.is_bold = [], [], [], True

    def table_mark(self, word: str) -> None:
        match word:
            case "trowd":
                self._merges, self._is_header_row = [], False
            case "trhdr":
                self._is_header_row = True
            case "clmrg" | "clvmrg":
                self._next_merge = word
            case "cellx":
                self._merges.append(self._next_merge)
                self._next_merge = ""
            case "cell":
                self.end_paragraph(in_table=True)
                self._row.append(Cell(self._cell, stands_out=self.is_bold))
                self._cell, self.is_bold = [], True
            case "row":
                self._end_row()

    def finish(self) -> list[Block]:
        self.end_paragraph()
        return [block for block in self._blocks if block.text]

    def _end_row(self) -> None:
        row: list[Cell] = []
        merges = dict(enumerate(self._merges))
        for column, cell in enumerate(self._row):
            if merges.get(column) == "clmrg" and row:
                row[-1] = replace(row[-1], columns=row[-1].columns + 1)
            else:
                stands_out = cell.stands_out or self._is_header_row
                continues = merges.get(column) == "clvmrg"
                row.append(replace(cell, stands_out=stands_out, continues_above=continues))
        self._table.append(row)
        self._row = []
