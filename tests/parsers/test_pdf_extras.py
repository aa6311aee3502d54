"""Forms, notes, bundled files, ruled tables, and what a page break cuts."""

import textwrap

import pytest
from fpdf.enums import AnnotationFlag

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Section
from tests.parsers.test_pdf import LEAVE, MEALS, new_pdf, read, write
from tests.sample_files import make_pdf


def form(labels, *fields):
    """Labels are (x, y, text), and fields are (x, y, width, entries)."""
    text = " ".join(f"BT /F 10 Tf {x} {y} Td ({label}) Tj ET" for x, y, label in labels)
    widgets = " ".join(f"{5 + n} 0 R" for n in range(len(fields)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{widgets}]>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[{widgets}]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(text)}>>stream\n{text}\nendstream",
        *(
            f"<</Subtype/Widget/T(f{n})/Rect[{x} {y - 3} {x + width} {y + 11}]{entries}>>"
            for n, (x, y, width, entries) in enumerate(fields)
        ),
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return parse("a.pdf", f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode())


def tick(state):
    return f"/FT/Btn/V/{state}/AS/{state}/AP<</N<</Yes 4 0 R>>>>"


def test_values_and_ticks_stand_beside_their_labels():
    parsed = form(
        [(50, 700, "Name:"), (50, 680, "Size:"), (70, 660, "Padlock"), (70, 640, "Shelf")],
        (100, 700, 200, "/FT/Tx/V(Ada Obi)"),
        (100, 680, 200, "/FT/Ch/Ff 131072/Opt[[(s)(Small)][(l)(Large)]]/V(l)"),
        (50, 660, 12, tick("Yes")),
        (50, 640, 12, tick("Off")),
    )
    assert " ".join(as_text(parsed).split()) == "Name: Ada Obi Size: Large ☒ Padlock ☐ Shelf"


def test_values_under_their_labels_are_named_by_them():
    parsed = form(
        [(50, 700, "Town"), (300, 700, "County")],
        (50, 685, 200, "/FT/Tx/V(Leeds)"),
        (300, 685, 200, "/FT/Tx/V(Yorkshire)"),
    )
    assert as_text(parsed).endswith("Town: Leeds\n\nCounty: Yorkshire")


@pytest.mark.parametrize("secret", ["/F 2", "/Ff 8192"])
def test_a_hidden_field_or_a_password_is_left_out(secret):
    parsed = form([(50, 700, "Code")], (100, 700, 200, f"/FT/Tx/V(1234){secret}"))
    assert as_text(parsed) == "Code" and parsed.hidden == ("hidden form fields",)


def test_a_note_is_read_unless_it_is_hidden():
    document = new_pdf()
    write(document, MEALS)
    document.text_annotation(100, 100, "Now 45 days.")
    document.text_annotation(100, 120, "Draft", flags=(AnnotationFlag.HIDDEN,))
    parsed = read(document)
    assert as_text(parsed) == f"{MEALS}\n\nNote: Now 45 days." and parsed.hidden == ("comments",)


def test_bundled_files_are_read_or_named():
    document = new_pdf()
    document.embed_file(bytes=make_pdf([LEAVE]), basename="leave.pdf")
    document.embed_file(bytes=b"MZ", basename="setup.exe")
    parsed = read(document)
    assert parsed.sections == (Section(LEAVE, "leave.pdf"),)
    assert parsed.warning.startswith("The bundled file setup.exe was not read.")


def test_a_file_that_is_pinned_to_a_page_is_read_once(tmp_path):
    (tmp_path / "leave.txt").write_text(LEAVE)
    document = new_pdf()
    document.file_attachment_annotation(tmp_path / "leave.txt", 50, 50)
    assert read(document).sections == (Section(LEAVE, "leave.txt"),)


def test_bundles_are_opened_only_so_deep():
    data = make_pdf([LEAVE])
    for _ in range(4):
        document = new_pdf()
        write(document, MEALS)
        document.embed_file(bytes=data, basename="inner.pdf")
        data = bytes(document.output())
    parsed = parse("a.pdf", data)
    assert LEAVE not in as_text(parsed) and "inside one another" in parsed.warning


def with_table(rows, **options):
    document = new_pdf()
    with document.table(text_align="LEFT", **options) as table:
        for row in rows:
            table.row(row)
    return as_text(read(document))


def test_wrapped_and_empty_cells_stay_under_their_headers():
    rows = [
        ["Role", "Duties", "Day", "Night"],
        ["Cook", MEALS, "9", ""],
        ["Guard", LEAVE, "", "13"],
    ]
    assert with_table(rows) == (
        f"Role: Cook; Duties: {MEALS}; Day: 9\nRole: Guard; Duties: {LEAVE}; Night: 13"
    )


def test_rows_of_figures_need_no_rule_between_them():
    rows = [["Item", "Price"], ["tea\ncoffee", "2\n3"]]
    assert with_table(rows) == "Item: tea; Price: 2\nItem: coffee; Price: 3"


@pytest.mark.parametrize("repeat", [0, 1])
def test_a_table_keeps_its_header_on_the_next_page(repeat):
    rows = [[f"Room {n}", "East"] for n in range(40)]
    text = with_table([["Name", "Wing"], *rows], repeat_headings=repeat)
    assert [*filter(None, text.split("\n"))] == [f"Name: {a}; Wing: {b}" for a, b in rows]


def test_an_unruled_table_may_have_an_empty_corner_and_subheadings():
    document = new_pdf()
    rows = [["", "Hours", "Cost"], ["Labour", "2", "300"], ["Supplies"], ["Paint", "", "60"]]
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            document.text(20 + 40 * x, 20 + 5 * y, cell)
    assert as_text(read(document)) == "Labour; Hours: 2; Cost: 300\nSupplies\nPaint; Cost: 60"


def test_a_raised_figure_is_marked():
    document = new_pdf()
    document.write_html("At most 10<sup>5</sup> cells by the 2<sup>nd</sup> day.")
    assert as_text(read(document)) == "At most 10^5 cells by the 2nd day."


def test_a_footnote_mark_does_not_join_figures_that_are_drawn_one_by_one():
    document = new_pdf()
    for place, figure in enumerate("83190"):
        document.text(20 + 2.2 * place, 20, figure)
    document.set_font_size(7)
    document.text(20 + 2.2 * 5, 18.5, "2")
    assert as_text(read(document)) == "83190^2"


def test_fake_bold_is_read_once_and_in_whole_words():
    document = new_pdf()
    for place, letter in enumerate("Limiting liability"):
        for shift in (0, 0.1):
            document.text(20 + 2.5 * place + shift, 20, letter)
    lines = textwrap.wrap(f"{MEALS} {LEAVE}", 45)
    for shift in (0, 0.2):
        for row, line in enumerate(lines):
            document.text(20 + shift, 40 + 5 * row + shift, line)
    assert " ".join(as_text(read(document)).split()) == f"Limiting liability {MEALS} {LEAVE}"


def test_a_title_that_is_drawn_last_is_read_first():
    document = new_pdf()
    document.set_title("(anonymous)")
    document.set_y(40)
    write(document, MEALS)
    document.set_y(20)
    write(document, "Meals", size=18)
    parsed = read(document)
    assert (parsed.title, parsed.sections) == ("", (Section(MEALS, "Meals", 1),))


@pytest.mark.parametrize("cut", ["receipt", "Maria"])
@pytest.mark.parametrize("footer", ["", "Page 1", "Acme handbook"])
def test_a_sentence_is_whole_across_a_page_break(cut, footer):
    document, at = new_pdf(), MEALS.index(cut)
    document.text(10, 270, MEALS[:at])
    document.text(100, 290, footer)
    document.add_page()
    write(document, f"{MEALS[at:]} {LEAVE}")
    first, second = read(document).sections
    assert first.text.startswith(MEALS) and second == Section(LEAVE, page=2)


def test_a_short_last_line_is_not_joined_to_the_next_page():
    sections = parse("a.pdf", make_pdf([f"{MEALS}\n\nSigned, the board", LEAVE])).sections
    assert sections[-1] == Section(LEAVE, page=2)
