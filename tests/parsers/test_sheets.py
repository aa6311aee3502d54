from datetime import date

import pytest
from openpyxl import Workbook

from knowledge.parsers import as_text, parse
from knowledge.parsers.number_formats import show_number
from knowledge.parsers.types import Section, Unreadable
from tests.sample_files import make_office, make_open_document, saved


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def read(book):
    return parse("a.XLSX", saved(book))


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.125, "0%", "13%"),
        (42.0, "00000", "00042"),
        (5551234.0, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-5.0, '_("$"* #,##0_);_("$"* \\(#,##0\\)', "$(5)"),
        (-5.0, "0;[Red]0", "-5"),
        (2500000.0, '0.0,,"M"', "2.5M"),
        (45366.5, "dd/mm/yy hh:mm", "2024-03-15 12:00"),
        (45366.0, "mmm-yy", "March 2024"),
        (1.5, "[h]:mm", "36:00"),
    ],
)
def test_a_number_is_shown_in_its_format(value, code, text):
    assert show_number(value, code) == text


def test_every_sheet_is_read_under_its_name():
    book = workbook(["Staff list"], [], [None, "Name", "Joined"], [None, "Ann", date(2024, 3, 1)])
    book.create_sheet("Far")["XFD1048576"] = "End"
    assert read(book).sections == (
        Section("Staff list\nName: Ann; Joined: 2024-03-01", "Sheet"),
        Section("End", "Far"),
    )


def test_headers_on_two_levels_are_joined():
    book = workbook(["Team", "Sales"], [None, "May", "June"], ["North", 1, 2])
    book.active.merge_cells("B1:C1")
    assert read(book).sections[0].text == "Team: North; Sales May: 1; Sales June: 2"


def test_a_formula_gives_its_saved_result():
    main = '<sheets><sheet name="S" r:id="worksheet"/></sheets>'
    data = make_office(
        "spreadsheetml.sheet", main, worksheet="<row><c><f>1+2</f><v>3</v></c></row>"
    )
    assert parse("a.xlsx", data).sections == (Section("3", "S"),)


def test_a_formula_without_a_result_is_reported():
    assert "no saved result" in read(workbook(["Total", "=1+2"])).warning


def test_empty_repeats_in_an_ods_cost_nothing():
    rows = (
        "<table-row><table-cell><p>5%</p></table-cell></table-row>"
        '<table-row number-rows-repeated="1048575"><table-cell number-columns-repeated="16384"/>'
        "</table-row>"
    )
    data = make_open_document("spreadsheet", f'<table name="S">{rows}</table>')
    assert parse("a.ods", data).sections == (Section("5%", "S"),)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Item;Price\nTea;2,50\nMilk;1,20", "Item: Tea; Price: 2,50\nItem: Milk; Price: 1,20"),
        ("sep=|\nA,a|B\nx|007", "A,a: x; B: 007"),
        ('Item,Note\nTea,"hot,\nor ""iced"""', 'Item: Tea; Note: hot, or "iced"'),
        ("Tea,2\nMilk,1", "Tea; 2\nMilk; 1"),
        ("Fair,May 1\nGala,May 19\nPlay,soon", "Fair; May 1\nGala; May 19\nPlay; soon"),
        ("Team,2023,2024\nNorth,5,6", "Team: North; 2023: 5; 2024: 6"),
        ("Prices, May\n\nA\tB\tC\nx\t1\t2", "Prices, May\nA: x; B: 1; C: 2"),
        ("A,B\nx,1\n\ny,2\n\nC,D\nz,3", "A: x; B: 1\nA: y; B: 2\nC: z; D: 3"),
        ("A,B\nx,1,extra", "A: x; B: 1; extra"),
        ("Names\nLee, Ann\nBob", "Names\nLee, Ann\nBob"),
    ],
)
def test_delimited_rows_keep_their_headers(source, text):
    assert as_text(parse("a.csv", source.encode())) == text


def test_an_unclosed_quote_is_refused_with_its_line():
    with pytest.raises(Unreadable, match="line 2 "):
        parse("a.csv", b'A,B\nx,"oops\ny,2\n')
