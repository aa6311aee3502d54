import textwrap

import pypdfium2
import pytest
from fpdf import FPDF
from PIL import Image

from knowledge.parsers import as_text, parse, pdf
from knowledge.parsers.pdf.glyphs import Glyph, Style
from knowledge.parsers.pdf.right_to_left import logical_text
from knowledge.parsers.types import Section, Unreadable
from tests.sample_files import make_pdf

MEALS = (
    "Staff who travel for work may claim the cost of their meals, provided that they send each "
    "receipt to Maria Lopez in Finance within 30 days of coming back to the office."
)
LEAVE = (
    "Leave must be agreed with a manager at least two weeks ahead, and no more than five days "
    "of it may be carried over from one calendar year into the next one."
)


def new_pdf():
    document = FPDF()
    document.set_font("Helvetica", size=11)
    document.add_page()
    return document


def write(document, text, size=11, style=""):
    document.set_font("Helvetica", style, size)
    document.multi_cell(0, size / 2, text, new_x="LMARGIN")
    document.ln(4)


def read(document):
    return parse("a.pdf", bytes(document.output()))


def add_scan(document):
    document.image(Image.new("L", (20, 28)), x=0, y=0, w=210)


def test_paragraphs_are_joined_and_keep_their_page():
    assert parse("a.pdf", make_pdf([f"{MEALS}\n\n{LEAVE}", "", "End."])).sections == (
        Section(f"{MEALS}\n\n{LEAVE}", page=1),
        Section("End.", page=3),
    )


def test_list_items_keep_their_lines():
    text = f"• {MEALS}\n• Tea\n• Coffee"
    assert as_text(parse("a.pdf", make_pdf([text]))) == text


def test_headings_come_from_size_or_weight_and_carry_across_pages():
    document = new_pdf()
    write(document, "Handbook", size=18)
    write(document, "Meals", style="B")
    write(document, MEALS)
    document.add_page()
    write(document, LEAVE)
    assert read(document).sections == (
        Section(MEALS, "Handbook > Meals", 1),
        Section(LEAVE, "Handbook > Meals", 2),
    )


def test_columns_drawn_row_by_row_are_read_one_after_the_other():
    document = new_pdf()
    rows = zip(textwrap.wrap(MEALS, 40), [*textwrap.wrap(LEAVE, 40), ""], strict=False)
    for row, (left, right) in enumerate(rows):
        document.text(10, 20 + 5 * row, left)
        document.text(110, 20 + 5 * row, right)
    assert as_text(read(document)) == f"{MEALS}\n\n{LEAVE}"


def test_table_rows_keep_their_headers():
    document = new_pdf()
    with document.table() as table:
        for row in (["Item", "Price"], ["tea", "2"], ["coffee", "3"], ["milk", "1"]):
            table.row(row)
    assert (
        as_text(read(document))
        == "Item: tea; Price: 2\nItem: coffee; Price: 3\nItem: milk; Price: 1"
    )


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_turned_text_is_read(angle):
    document = new_pdf()
    with document.rotation(angle, 100, 150):
        for row, line in enumerate(textwrap.wrap(MEALS, 40)):
            document.text(70, 140 + 5 * row, line)
    assert as_text(read(document)) == MEALS


def test_broken_words_are_mended_and_compounds_keep_their_hyphen():
    text = (
        "Every part-time worker may ask for reim-\nbursement, as may all former part-\ntime staff."
    )
    assert as_text(parse("a.pdf", make_pdf([text]))) == (
        "Every part-time worker may ask for reimbursement, as may all former part-time staff."
    )


def test_right_to_left_text_is_put_in_typed_order():
    drawn = "םויב 12.5 Acme Ltd םולש"
    style = Style(10, bold=False, quarter_turns=0)
    glyphs = [Glyph(c, 5 * x, 0, 5 * x + 5, 10, style, False) for x, c in enumerate(drawn)]
    assert logical_text([g for g in glyphs if g.text != " "]) == "שלום Acme Ltd 12.5 ביום"


def test_a_running_header_is_kept_once_and_page_numbers_are_dropped():
    document = new_pdf()
    for number in range(1, 4):
        document.text(10, 6, "Acme handbook")
        document.set_y(30)
        write(document, MEALS)
        document.text(100, 290, f"Page {number} of 3")
        document.add_page()
    assert as_text(read(document)) == "\n\n".join(["Acme handbook", MEALS, MEALS, MEALS])


@pytest.mark.parametrize("stamp", ["", "Scanned with an app"])
def test_a_scan_is_refused(stamp):
    document = new_pdf()
    add_scan(document)
    document.text(10, 290, stamp)
    with pytest.raises(Unreadable, match="scan"):
        read(document)


def test_scanned_pages_are_named_and_blank_ones_are_not():
    document = new_pdf()
    write(document, MEALS)
    for scanned in (True, True, False, True):
        document.add_page()
        if scanned:
            add_scan(document)
    assert read(document).warning.startswith("Pages 2-3, 5 were not read")


def test_a_password_is_named_as_the_cause():
    document = new_pdf()
    document.set_encryption(owner_password="owner", user_password="user")
    with pytest.raises(Unreadable, match="password"):
        read(document)


def test_a_cut_off_file_is_called_damaged():
    with pytest.raises(Unreadable, match="damaged"):
        parse("a.pdf", make_pdf([MEALS])[:300])


def test_a_blank_pdf_has_no_text():
    with pytest.raises(Unreadable, match="no text"):
        parse("a.pdf", make_pdf([""]))


def test_too_many_pages_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    monkeypatch.delattr(pypdfium2.PdfPage, "get_textpage")
    with pytest.raises(Unreadable, match="3 pages"):
        parse("a.pdf", make_pdf(["a", "b", "c"]))
