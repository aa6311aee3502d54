"""Turns what office-oxide makes of an old Word or PowerPoint file into blocks."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal

from knowledge.parsers.hidden import COMMENTS
from knowledge.parsers.outline import Block
from knowledge.parsers.prose import with_address
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.types import Parsed, Section, Unreadable, protected

Node = dict[str, Any]

_INCOMPLETE = "Parts of the file could not be read. Save it as .{}x."
_UNNUMBERED = "The automatic numbers of lists and clauses were not read. Save it as .{}x."


class Reader:
    def __init__(
        self, data: bytes, kind: Literal["doc", "ppt"], stand_ins: dict[int, str] | None = None
    ) -> None:
        document = _load(data, kind)
        self.sections: list[Node] = document["sections"]
        self.hidden: list[str] = []
        self.warnings: list[str] = []
        self._kind = kind
        self._stand_ins = stand_ins or {}
        if any(map(document["metadata"].get, ("warnings", "text_truncated"))):
            self.warnings.append(_INCOMPLETE.format(kind))

    def parsed(self, sections: tuple[Section, ...]) -> Parsed:
        if not any(section.text.strip() for section in sections):
            raise Unreadable(f"No text was found in the file. Save it as .{self._kind}x or PDF.")
        return Parsed(sections, "", " ".join(dict.fromkeys(self.warnings)), tuple(self.hidden))

    def blocks(self, elements: list[Node]) -> Iterator[Block]:
        for element in elements:
            match element["type"]:
                case "paragraph":
                    yield Block(self._text(element["content"]))
                case "heading":
                    yield Block(self._text(element["content"]), element["level"])
                case "list":
                    yield from self._list(element)
                case "table":
                    yield from table_blocks(list(map(self._cells, element["rows"])))
                case "endnote" if element.get("marker") == "comment":
                    self.hidden.append(COMMENTS)
                case "footnote" | "endnote" | "text_box":
                    yield from self.blocks(element["content"])

    def _text(self, spans: list[Node]) -> str:
        links = groupby(spans, key=lambda span: span.get("hyperlink") or "")
        return "".join(
            with_address(join_runs(map(self._run, linked)), address) for address, linked in links
        ).strip()

    def _run(self, span: Node) -> str:
        if span["type"] == "line_break":
            return "\n"
        return run(
            span.get("text", "").translate(self._stand_ins),
            font=span.get("font_name") or "",
            is_struck=bool(span.get("strikethrough")),
            is_raised=span.get("vertical_align") == "superscript",
        )

    def _list(self, items: Node) -> Iterator[Block]:
        # The labels are not given, and a clause under the wrong number is worse than under none.
        if items.get("ordered"):
            self.warnings.append(_UNNUMBERED.format(self._kind))
        for item in items["items"]:
            if text := " ".join(block.text for block in self.blocks(item["content"])).strip():
                yield Block(f"- {text}", is_item=True)
            if item.get("nested"):
                yield from self._list(item["nested"])

    def _cells(self, row: Node) -> list[Cell]:
        return [
            Cell(
                list(self.blocks(cell["content"])),
                columns=cell.get("col_span", 1),
                rows=cell.get("row_span", 1),
                stands_out=bool(row.get("is_header")) or _is_bold(cell),
            )
            for cell in row["cells"]
        ]


def _is_bold(cell: Node) -> bool:
    spans = [span for element in cell["content"] for span in element.get("content", ())]
    return bool(spans) and all(span.get("bold") for span in spans)


def _load(data: bytes, kind: Literal["doc", "ppt"]) -> Node:
    try:
        from office_oxide import Document, OfficeOxideError
    except ImportError:
        raise Unreadable(
            f"This server lacks the office-oxide package, which reads .{kind} files. "
            f"Save the file as .{kind}x, or ask the operator to install it."
        ) from None
    try:
        return Document.from_bytes(data, kind).to_ir()
    except OfficeOxideError as error:
        if "encrypted" in str(error):
            raise protected() from None
        raise
