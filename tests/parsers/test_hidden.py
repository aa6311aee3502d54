"""Each file is read twice: as its author left it, and with the hiding taken out of it."""

import io
import struct
from contextlib import nullcontext
from email.message import EmailMessage
from zipfile import ZipFile

import pytest
from fpdf import FPDF
from openpyxl.comments import Comment
from openpyxl.worksheet.filters import (
    AutoFilter,
    CustomFilter,
    CustomFilters,
    FilterColumn,
    Filters,
)
from openpyxl.worksheet.table import Table
from pypdfium2 import PdfDocument

from knowledge.parsers import as_text, may_hide, parse
from knowledge.parsers.types import AllHidden
from tests.parsers.compound_files import make_compound
from tests.parsers.test_docx import paragraph, run
from tests.parsers.test_pptx import shape
from tests.parsers.test_sheets import read, workbook
from tests.sample_files import make_docx, make_office, make_open_document, make_workbook, make_zip

PRICES = [["Item", "Price"], ["Tea", 2], ["Cake", 3], ["Soup", 4]]


def docx(body, **parts):
    return "a.docx", make_docx(paragraph("Seen") + body, **parts)


def odt(body, styles=""):
    return "a.odt", make_open_document("text", f"<p>Seen</p>{body}", styles)


def ods(body, styles=""):
    seen = "<table><table-row><table-cell><p>Seen</p></table-cell></table-row></table>"
    return "a.ods", make_open_document("spreadsheet", seen + body, styles)


def xlsx(sheet, entry="", **parts):
    main = f'<sheets><sheet r:id="worksheet1"/><sheet name="S" r:id="worksheet2" {entry}/></sheets>'
    seen = '<row><c t="str"><v>Seen</v></c></row>'
    return "a.xlsx", make_office(
        "spreadsheetml.sheet", main, worksheet1=seen, worksheet2=sheet, **parts
    )


def pptx(shapes, setting=""):
    slides = '<sldIdLst><sldId r:id="slide1"/><sldId r:id="slide2"/></sldIdLst>'
    data = make_office("presentationml.presentation", slides, slide1="", slide2="")
    with ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["slide1.xml"] = f"<sld {setting}><cSld><spTree>{shapes}</spTree></cSld></sld>"
    members["slide2.xml"] = f"<sld><cSld><spTree>{shape('Seen')}</spTree></cSld></sld>"
    return "a.pptx", make_zip(members)


def xls(*records, visibility=0, filtered=False, beside=None):
    """Excel 97's records: a sheet with Seen, and one with these."""

    def start(kind):
        return record(0x809, "HHHHII", 0x600, kind, 0, 1997, 0, 0)

    def globals_at(first, second):
        entries = [(first, 0, b"A"), (second, visibility, b"S")]
        listed = b"".join(record(0x85, "IBxBxc", at, state, 1, name) for at, state, name in entries)
        references = record(0x1AE, "HH", 2, 0x401) + record(0x17, "4H", 1, 0, 1, 1)
        area = record(0x18, "HxBHHH4xxBB5H", 0x21, 1, 11, 0, 2, 13, 0x3B, 0, 0, 2, 0, 0)
        return start(5) + record(0xE0, "20x") + listed + (references + area) * filtered + end

    end = record(0x0A, "")
    seen, other = (start(0x10) + b"".join(its) + end for its in ([label(0, "Seen")], records))
    size = len(globals_at(0, 0))
    stream = globals_at(size, size + len(seen)) + seen + other
    return "a.xls", make_compound({"Workbook": stream.ljust(4096, b"\0"), **(beside or {})})


def record(kind, layout, *values):
    return struct.pack(f"<HH{layout}", kind, struct.calcsize(f"<{layout}"), *values)


def xls_box(text, keeps_size=False, in_group=False):
    """Over B4:C5. One in a group has no place of its own on the sheet."""
    anchor = record(0xEC, "HHI9H", 0, 0xF010, 18, 2 * keeps_size, 1, 0, 3, 0, 3, 0, 5, 0)
    shape = (record(0xEC, "8x") if in_group else anchor) + record(0x5D, "3H20x", 0x15, 18, 6)
    words = record(0x1B6, "10xH6x", len(text)) + record(0x3C, f"x{len(text)}s", text.encode())
    return shape + words * bool(text)


def label(row, text):
    return record(0x204, f"4Hx{len(text)}s", row, 0, 0, len(text), text.encode())


def xls_row(number, is_hidden):
    return record(0x208, "4H4xi", number, 0, 1, 255, 0x20 * is_hidden)


def pdf(top=50, layer=None, ink=None):
    document = FPDF()
    document.set_font("Helvetica", size=11)
    document.add_page()
    document.text(20, 20, "Seen")
    if ink is not None:
        document.rect(18, 44, 30, 9, "F")
        document.set_text_color(ink)
    with nullcontext() if layer is None else document.optional_content(layer, layer, "Notes"):
        document.text(20, top, "Secret")
    return "a.pdf", bytes(document.output())


def cropped(name, data, bottom):
    document, buffer = PdfDocument(data), io.BytesIO()
    document[0].set_cropbox(0, bottom, *document[0].get_size())
    document.save(buffer)
    return name, buffer.getvalue()


def eml(name, data):
    message = EmailMessage()
    message["Subject"] = "Seen"
    message.add_attachment(data, "application", "octet-stream", filename=name)
    return "a.eml", message.as_bytes()


def text(name, source):
    return name, source.encode()


def rtf(source):
    return text("a.rtf", rf"{{\rtf1 Seen {source}}}")


def cell(setting=""):
    return f'<c t="str" {setting}><v>Secret</v></c>'


ODS_ROW = "<table-cell><p>Secret</p></table-cell></table-row></table>"
BLANKING = (
    '<numFmts><numFmt numFmtId="200" formatCode=";;;"/></numFmts>'
    '<cellXfs><xf/><xf numFmtId="200"/></cellXfs>'
)
WORD_STYLES = (
    '<style styleId="A"><rPr><vanish/></rPr></style><style styleId="B"><basedOn val="A"/></style>'
)
ODT_STYLES = (
    '<style family="{0}" name="A"><text-properties display="none"/></style>'
    '<style family="{0}" name="B" parent-style-name="A"/>'
)
ODS_STYLE = '<style name="A"><table-properties display="false"/></style>'
BOX = f"<txbxContent>{paragraph('Secret')}</txbxContent>"

# Each is given True for the file that hides the secret.
HIDING = {
    "the hidden sheet “S”": [
        lambda on: xlsx(f"<row>{cell()}</row>", 'state="hidden"' * on),
        lambda on: xlsx(f"<row>{cell()}</row>", 'state="veryHidden"' * on),
        lambda on: xls(label(0, "Secret"), visibility=2 * on),
        lambda on: ods(f'<table name="S" style-name="A"><table-row>{ODS_ROW}', ODS_STYLE * on),
    ],
    "1 hidden row in “S”": [
        lambda on: xlsx(f'<row hidden="{on:d}">{cell()}</row>'),
        lambda on: xlsx(f'<row ht="{0 if on else 15}">{cell()}</row>'),
        lambda on: xls(xls_row(0, on), label(0, "Secret")),
        lambda on: ods(
            f'<table name="S"><table-row visibility="{"collapse" if on else "filter"}">{ODS_ROW}'
        ),
    ],
    "1 hidden column in “S”": [
        lambda on: xlsx(f'<col min="1" max="9" hidden="{on:d}"/><row><c/>{cell()}</row>'),
        lambda on: xls(record(0x7D, "6H", 0, 3, 2000, 0, on, 0), label(0, "Secret")),
        lambda on: ods(
            '<table name="S">'
            + '<table-column visibility="collapse"/>' * on
            + f"<table-row>{ODS_ROW}"
        ),
    ],
    "1 hidden cell in “S”": [
        lambda on: xlsx("<row>" + cell('s="1"' * on) + "</row>", styles=BLANKING)
    ],
    "hidden slide 1": [lambda on: pptx(shape("Secret", "title"), 'show="0"' * on)],
    "hidden shapes": [
        lambda on: xls(xls_row(3, on), xls_row(4, True), xls_box("Secret")),
        lambda on: xls(xls_row(3, True), xls_row(4, True), xls_box("Secret", keeps_size=not on)),
        lambda on: xls(record(0x7D, "6H", 1, 2, 2000, 0, on, 0), xls_box("Secret")),
        lambda on: xls(
            xls_row(3, on), xls_row(4, on), xls_box(""), xls_box("Secret", in_group=True)
        ),
        lambda on: pptx(
            f'<grpSp><nvGrpSpPr><cNvPr hidden="{on:d}"/></nvGrpSpPr>{shape("Secret")}</grpSp>'
        ),
        lambda on: docx(f'<p><r><anchor><docPr hidden="{on:d}"/>{BOX}</anchor></r></p>'),
    ],
    "hidden text": [
        lambda on: docx(f'<p><r><rPr><vanish val="{on:d}"/></rPr><t>Secret</t></r></p>'),
        lambda on: docx(paragraph("Secret", '<pStyle val="B"/>' * on), styles=WORD_STYLES),
        lambda on: docx(
            '<p><r><rPr><rStyle val="B"/></rPr><t>Secret</t></r></p>', styles=WORD_STYLES * on
        ),
        lambda on: odt('<p style-name="B">Secret</p>', ODT_STYLES.format("paragraph") * on),
        lambda on: odt('<p><span style-name="B">Secret</span></p>', ODT_STYLES.format("text") * on),
        lambda on: odt(f'<section display="{"none" if on else "true"}"><p>Secret</p></section>'),
        lambda on: odt(f'<p><hidden-paragraph is-hidden="{str(on).lower()}"/>Secret</p>'),
        lambda on: rtf(rf"{{\v{on:d} Secret}}"),
        lambda on: rtf(rf"{{\v{on:d}{{\footnote\plain Secret}}}}"),
        lambda on: text("a.html", f"<p>Seen<p {'hidden' * on}>Secret"),
        lambda on: text("a.html", f'<p>Seen<p style="{"visibility: hidden" * on}">Secret'),
        lambda on: text("a.md", f"A <span {'hidden' * on}>*Secret*</span> Seen"),
        lambda on: text("a.md", f"<div {'hidden' * on}>\n\n# Secret\n\n    Secret\n\n</div>\nSeen"),
        lambda on: text("a.md", f"<section {'hidden' * on}>\n\nSecret\n\n</section>\nSeen"),
        lambda on: text("a.md", f"|<span {'hidden' * on}>Secret|\n|-|\n\nSeen"),
    ],
    "tracked deletions": [
        lambda on: docx("<p><{0}>{1}</{0}></p>".format("del" if on else "ins", run("Secret"))),
        lambda on: odt("<{0}><p>Secret</p></{0}>".format("deletion" if on else "section")),
        lambda on: rtf(rf"{{\deleted{on:d} Secret}}"),
        lambda on: text("a.html", f"Seen {'<del>' * on}Secret"),
    ],
    "comments": [
        lambda on: docx("", comments=paragraph("Secret")) if on else docx(paragraph("Secret")),
        lambda on: text("a.md", f"Seen\n\n{'<!--' * on} Secret plan -->"),
    ],
    "hidden layers": [lambda on: pdf(layer=not on)],
    "text that is blacked out": [lambda on: pdf(ink=0 if on else 255)],
    "text that is cropped off": [lambda on: cropped(*pdf(top=200), bottom=400 * on)],
    "hidden text in a.rtf": [lambda on: eml(*rtf(rf"{{\v{on:d} Secret}}"))],
}


@pytest.mark.parametrize(("kind", "make"), [(k, each) for k in HIDING for each in HIDING[k]])
def test_what_is_hidden_is_left_out_and_named(kind, make):
    shown, hidden = parse(*make(False)), parse(*make(True))
    assert "Secret" in as_text(shown) and (shown.hidden, shown.warning) == ((), "")
    assert "Secret" not in as_text(hidden) and "Seen" in as_text(hidden)
    assert hidden.warning == f"Left out: {kind}."


@pytest.mark.parametrize(
    "file",
    [
        xlsx('<col min="2" max="16384" hidden="1"/><row hidden="1"/>'),
        docx("<p><pPr><rPr><del/><vanish/></rPr></pPr><r><rPr><vanish/></rPr><t> </t></r></p>"),
        text("a.html", "<p>Seen<input hidden><div hidden><script>go()</script></div>"),
        pdf(top=900),
        text("a.md", "<!-- toc -->\nUse <script> or <b>bold</b>.\n\nSeen"),
    ],
)
def test_a_file_that_hides_nothing_has_no_warning(file):
    assert (parse(*file).warning, "Seen" in as_text(parse(*file))) == ("", True)


def by_value():
    column = FilterColumn(colId=0)
    column.filters = Filters(filter=["Tea", "Soup"])
    return column


def by_price():
    return FilterColumn(
        1, customFilters=CustomFilters(customFilter=[CustomFilter("notEqual", "3")])
    )


@pytest.mark.parametrize("in_table", [False, True])
@pytest.mark.parametrize(
    ("rules", "items"),
    [([by_value()], ["Tea", "Cake"]), ([by_price()], ["Tea", "Cake"]), ([], ["Tea"])],
)
def test_a_row_that_only_a_filter_hides_is_read(in_table, rules, items):
    book, rule = workbook(*PRICES), AutoFilter("A1:B4", rules)
    if in_table:
        book.active.add_table(Table(displayName="Prices", ref="A1:B4", autoFilter=rule))
    else:
        book.active.auto_filter = rule
    book.active.row_dimensions[3].hidden = book.active.row_dimensions[4].hidden = True
    assert [item for item, _ in PRICES[1:] if item in as_text(read(book))] == items


def test_so_is_one_in_an_old_workbook():
    rule = record(0x9E, "HHBB4xB3x10xx4s", 0, 0, 6, 2, 4, b"Soup")
    rows = [
        label(0, "Item"),
        label(1, "Cake"),
        label(2, "Soup"),
        xls_row(1, True),
        xls_row(2, True),
    ]
    assert as_text(parse(*xls(rule, *rows, filtered=True))).endswith("Item\nCake")


def test_an_old_workbook_with_tracked_changes_says_so():
    assert parse(*xls(beside={"Revision Log": b"Old values"})).hidden == ("tracked deletions",)


def test_what_is_shown_keeps_its_place_among_what_is_hidden():
    book = workbook(["Sales", None, None], ["Cost", "Item", "Price"], [1, "Tea", 2], [5, "Rum", 9])
    book.active.merge_cells("A1:C1")
    book.active["A3"].comment = Comment("Secret", "Ann")
    book.active.column_dimensions["A"].hidden = book.active.row_dimensions[4].hidden = True
    assert as_text(read(book)) == "# Sheet\n\nSales\nItem: Tea; Price: 2"
    assert parse(*pptx(shape("Secret"), 'show="0"')).sections[0].page == 2


def test_a_file_with_nothing_but_hidden_text_is_refused():
    with pytest.raises(AllHidden, match="hidden"):
        parse("a.xlsx", make_workbook("", "Secret"))


def test_only_plain_text_is_known_to_hide_nothing():
    assert not may_hide("a.TXT", b"Hello") and not may_hide("a.csv")
    assert may_hide("a.xlsx") and may_hide("a.csv", b"PK\x03\x04") and may_hide("a.txt", b"{\\rtf1")
