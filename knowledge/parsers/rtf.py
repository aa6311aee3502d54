"""Rich text, as it reads once every tracked change is accepted."""

import re
from dataclasses import dataclass, replace

from knowledge.parsers.hidden import COMMENTS, DELETIONS, SHAPES, TEXT
from knowledge.parsers.outline import Block, real_title, to_sections
from knowledge.parsers.prose import LIST_MARKER, field_address, with_address
from knowledge.parsers.rtf_tokens import HIDES_SHAPE, hiding_styles, tokens
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.symbols import in_font
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.types import Parsed, damaged

_SKIPPED = {
    *("colortbl", "fonttbl", "stylesheet", "pict", "objdata", "nonshppict", "shprslt", "sp"),
    *("author", "operator", "company", "subject", "keywords", "comment", "doccomm", "category"),
    *("manager", "nonesttables", "annotation", "xe", "tc", "listtable", "revtbl", "pn"),
}
_MARGINS = {f"{part}{pages}" for part in ("header", "footer") for pages in ("", "l", "r", "f")}
_ASIDES = {"footnote", "shptxt", "dptxbxtext"}
_STORIES = {*_ASIDES, "title", "fldinst", "fldrslt", *_MARGINS}
_CHARACTERS = {
    **{"line": "\n", "tab": "\t", "~": " ", "_": "-", "emdash": "—", "endash": "–", "bullet": "•"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "emspace": " "},
    **{"enspace": " ", "nestcell": "; ", "nestrow": "\n"},
}
_CODE_PAGES = {
    **{77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258},
    **{0: 1252, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250},
}
_FONT = re.compile(rb"\\f(\d{1,9})[^;{}]{0,80}?\\fcharset(\d{1,3})")
_SYMBOL_FONT = re.compile(
    rb"\\f(\d{1,9})(?:\\[a-z]+\d*|\s|\{\\\*[^{}]*\}){0,20}+"
    rb"(Symbol|Wingdings(?: [23])?|Webdings)\s*[;{]"
)
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL (\d{1,3}) .*?\\f "([^"]+)"')
_HEADING_STYLE = re.compile(rb"\\s(\d{1,9})[\\ ][^;{}]{0,800}?[Hh]eading ([1-9]);")


def parse(data: bytes) -> Parsed:
    if b"{\\rtf" not in data[:1024]:
        raise damaged()
    reader = _Reader(data)
    sections = to_sections(reader.read(data))
    sections += to_sections(dict.fromkeys(reader.margins))
    return Parsed(sections, real_title(reader.title), hidden=tuple(sorted(reader.hidden)))


class _Story:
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
        halves = join_runs(self.words).encode("utf-16", "surrogatepass")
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


@dataclass(slots=True)
class _Group:
    story: _Story
    font: int = 0
    destination: str = ""
    first_word: int = 0
    is_skipped: bool = False
    is_optional: bool = False
    is_marked_hidden: bool | None = None  # which overrides the paragraph's style
    has_hiding_style: bool = False
    in_hidden_shape: bool = False
    is_deleted: bool = False
    is_bold: bool = False
    is_struck: bool = False
    is_raised: bool = False
    in_table: bool = False
    level: int = 0
    fallback_length: int = 1

    @property
    def is_hidden(self) -> bool:
        return self.has_hiding_style if self.is_marked_hidden is None else self.is_marked_hidden


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.title = ""
        self.margins: list[Block] = []
        self.hidden: set[str] = set()
        self._fonts = {int(f): _CODE_PAGES.get(int(charset)) for f, charset in _FONT.findall(data)}
        self._symbol_fonts = {int(f): name.decode() for f, name in _SYMBOL_FONT.findall(data)}
        self._headings = {int(style): int(level) for style, level in _HEADING_STYLE.findall(data)}
        self._hiding_styles = hiding_styles(data)
        self._code_page = 1252
        self._default_font = 0
        self._address = ""
        self._fallback_left = 0
        self._note_count = 0

    def read(self, data: bytes) -> list[Block]:
        body = _Story()
        groups = [_Group(body)]
        for token in tokens(data):
            group = groups[-1]
            if isinstance(token, bytes):
                if not group.is_skipped:
                    self._add(group, self._decode(token[self._fallback_left :], group))
                self._fallback_left = 0
            elif token[0] == "{":
                groups.append(replace(group, destination="", is_optional=False))
            elif token[0] == "}":
                # The outermost group stays open, so that a stray brace cannot end the text early.
                if len(groups) > 2:
                    self._close(groups.pop(), groups[-1])
            elif token[0] == HIDES_SHAPE and len(groups) > 2:
                groups[-2].in_hidden_shape = True  # each property is a group inside its shape
            elif not group.is_skipped:
                self._control(group, *token)
        if len(groups) > 2 or not data.rstrip(b"\0\x1a \t\r\n").endswith(b"}"):
            raise damaged()
        return body.finish()

    def _control(self, group: _Group, word: str, number: int | None) -> None:
        if word == "annotation":
            self.hidden.add(COMMENTS)
        if word in _ASIDES and (group.is_hidden or group.is_deleted):
            self.hidden.add(DELETIONS if group.is_deleted else TEXT)
            group.is_skipped = True  # it goes with its anchor, whatever its own formatting
        elif word in _ASIDES and group.in_hidden_shape:
            self.hidden.add(SHAPES)
            group.is_skipped = True
        elif word in _STORIES:
            group.destination, group.first_word = word, len(group.story.words)
            if word != "fldrslt":
                group.story, group.in_table, group.level = _Story(), False, 0
                group.is_raised = False
            if word == "fldinst":
                group.is_struck, group.font = False, self._default_font
        elif word in _SKIPPED or (group.is_optional and word not in ("shpinst", "do", "ud")):
            group.is_skipped = True
        elif word in _CHARACTERS:
            self._add(group, _CHARACTERS[word])
        elif word in ("par", "sect", "page", "\n", "\r"):
            group.story.end_paragraph(group.level, group.in_table)
        elif word == "u" and number is not None:
            sign = chr(number % 65536)
            font = self._symbol_fonts.get(group.font, "") if ord(sign) > 0xFF else ""
            self._add(group, in_font(sign, font))
            self._fallback_left = group.fallback_length
        else:
            self._set(group, word, 1 if number is None else number)
        group.is_optional = word == "*"

    def _set(self, group: _Group, word: str, number: int) -> None:
        match word:
            case "ansicpg":
                self._code_page = number
            case "deff":
                group.font = self._default_font = number
            case "f":
                group.font = number
            case "uc":
                group.fallback_length = number
            case "b":
                group.is_bold = bool(number)
            case "strike" | "striked":
                group.is_struck = bool(number)
            case "super" | "sub" | "nosupersub":
                group.is_raised = word == "super"
            case "v":
                group.is_marked_hidden = bool(number)
            case "cs" if number in self._hiding_styles:
                group.is_marked_hidden = True
            case "deleted" | "mvf":
                group.is_deleted = bool(number)
            case "plain":
                group.is_marked_hidden = None
                group.is_bold = group.is_deleted = False
                group.is_struck = group.is_raised = False
                group.font = self._default_font
            case "pard":
                group.level, group.in_table, group.has_hiding_style = 0, False, False
            case "intbl":
                group.in_table = True
            case "s":
                group.level = self._headings.get(number, 0)
                group.has_hiding_style = number in self._hiding_styles
            case "outlinelevel":
                group.level = (number + 1) % 10
            case _:
                group.story.table_mark(word)

    def _add(self, group: _Group, text: str) -> None:
        if not (group.is_hidden or group.is_deleted):
            group.story.words.append(run(text, "", group.is_struck, group.is_raised))
            group.story.is_bold &= group.is_bold or not text.strip()
        elif text.strip():
            self.hidden.add(DELETIONS if group.is_deleted else TEXT)

    def _decode(self, text: bytes, group: _Group) -> str:
        if (font := self._symbol_fonts.get(group.font)) and group.destination != "title":
            return in_font(text.decode("latin-1"), font)
        if text.isascii():
            return text.decode()
        # The title has no font.
        font_page = None if group.destination == "title" else self._fonts.get(group.font)
        page = font_page or self._code_page
        try:
            return text.decode("mac_roman" if page == 10000 else f"cp{page}", errors="ignore")
        except LookupError:
            return text.decode("cp1252", errors="ignore")

    def _close(self, group: _Group, outer: _Group) -> None:
        self._fallback_left = 0
        if group.destination == "fldrslt":
            words = group.story.words
            text = with_address(join_runs(words[group.first_word :]), self._address)
            words[group.first_word :], self._address = [text], ""
        elif group.destination:
            self._place(group.destination, group.story.finish(), outer)

    def _place(self, destination: str, blocks: list[Block], outer: _Group) -> None:
        text = " ".join(block.text for block in blocks)
        if destination == "title":
            self.title = text
        elif destination == "fldinst":
            self._address = field_address(text)
            if sign := _SYMBOL_FIELD.match(text):
                self._add(outer, in_font(chr(int(sign[1])), sign[2]))
        elif destination in _MARGINS:
            self.margins += (Block(block.text) for block in blocks if not block.text.isdecimal())
        elif destination == "footnote" and text:
            self._note_count += 1
            self._add(outer, f"[{self._note_count}]")
            outer.story.asides.append(Block(f"[{self._note_count}] {text}"))
        else:
            outer.story.asides += blocks
