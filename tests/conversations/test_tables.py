import csv
import io

import pytest

from conversations.answering.tools.mcp_client import ToolFailed
from conversations.answering.tools.tables import TableQuery, query_tables
from knowledge.search.shelf import Shelf


@pytest.fixture
def result(member, add_documents):
    def of(rows, **query):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        add_documents({"table.csv": text.getvalue()})
        shelf = Shelf(member.user)
        ((_, found),) = query_tables(shelf.whole(shelf.called("table.csv")[0]), TableQuery(**query))
        return found

    return of


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["£1,200.50", "£300"], "1500.50 £"),
        (["1.200,50 €", "1.000 €"], "2200.50 €"),
        (["1.200 €", "300 €"], "1500 €"),
        (["$1,200.50", "$(200.00)"], "1000.50 $"),
        (["$1.2M", "$900", "$100"], "1.2 $M, and apart from that 1000 $"),
        (["(40)", "-2", "100"], "58"),
        (["0.1", "0.2"], "0.3"),
        (["12", "n/a", ""], "12 (2 rows have no number)"),
    ],
)
def test_figures_are_summed_as_people_write_them(result, cells, total):
    rows = [["Item", "Cost"], *([f"Thing {n}", cell] for n, cell in enumerate(cells))]
    assert f"sum of Cost {total}\n" in result(rows, operation="sum", column="cost")


@pytest.mark.parametrize(
    ("column", "operator", "value", "count"),
    [
        ("Seats", ">", 9, 2),
        ("Seats", "<=", 9, 1),
        ("Seats", "<", "1,000", 3),
        ("Room", "!=", "oak", 2),
        ("Room", "contains", "L", 1),
        ("Built", ">=", "2020-01-01", 1),
    ],
)
def test_rows_are_filtered(result, column, operator, value, count):
    rows = [
        ["Room", "Seats", "Built"],
        ["Oak", 9, "2019-05-01"],
        ["Elm", 10, "2021-02-03"],
        ["Ash", 100, ""],
    ]
    where = [{"column": column, "operator": operator, "value": value}]
    assert f"{count} of the table's 3 rows" in result(rows, operation="count", where=where)


def test_long_repeated_and_awkward_rows_each_count_once(result):
    notes = ["Same", "Same", "Late; reason: snow", "Two\nlines", "A long remark. " * 300, ""]
    rows = [["Van", "Note", "Cost"], *(["V1", note, "10"] for note in notes)]
    found = result(rows, operation="sum", column="Cost")
    assert "6 of the table's 6 rows" in found and "sum of Cost 60\n" in found


def test_a_column_that_is_not_there_is_an_error(result):
    with pytest.raises(ToolFailed, match="columns"):
        result([["Van", "Cost"], ["V1", "10"]], operation="sum", column="Price")


@pytest.mark.parametrize(
    "days",
    [
        ("12/01/2019", "03/15/2024", "07/04/2022"),
        ("31.01.2019", "15.03.2024", "04.07.2022"),
        ("5 Jan 2019", "15 Mar 2024", "4 Jul 2022"),
        ("2019-01-05 09:30", "2024-03-15 10:00", "2022-07-04 08:00"),
    ],
)
def test_dates_are_compared_as_dates(result, days):
    rows = [["Name", "Joined"], *zip(["Ada", "Bo", "Cy"], days, strict=True)]
    since = [{"column": "Joined", "operator": ">=", "value": "2022-01-01"}]
    found = result(rows, operation="max", column="Joined", where=since)
    assert "2 of the table's 3 rows" in found and "max of Joined 2024-03-15" in found


def test_rows_with_one_cell_count_and_a_code_is_no_number(result):
    rows = [["Room", "Q1: Rating"], ["A1", ""], ["B1", ""], ["1", "4"], ["C2", "5"]]
    where = [{"column": "Room", "value": "1"}]
    found = result(rows, operation="sum", column="Q1: Rating", where=where)
    assert "1 of the table's 4 rows" in found and "Rating 4" in found


def test_totals_among_the_rows_are_pointed_out(result):
    costs = [
        ("Tea", 7),
        ("Milk", 4),
        ("Zwischensumme", 11),
        ("Cups", 5),
        ("Summe", 16),
        ("VAT", ""),
    ]
    found = result([["Item", "Cost"], *costs], operation="sum", column="Cost")
    assert "Zwischensumme" in found and "Summe" in found and "Cups" not in found


def test_a_long_list_of_rows_says_where_to_go_on(result):
    rows = [["Name", "Number"], *([f"Person {n}", n] for n in range(900))]
    assert "For the rest, give start=" in result(rows, operation="rows")
    last = result(rows, operation="rows", column="Number", start=900)
    assert last.endswith("rows\nName: Person 0; Number: 0")


def test_two_tables_under_one_heading_stay_apart(member, add_documents):
    table = "| Name | {} |\n|---|---|\n| Ada | 1 |\n| Bo | 2 |\n\n"
    add_documents({"two.md": table.format("Desk") + table.format("Locker")})
    shelf = Shelf(member.user)
    results = query_tables(shelf.whole(shelf.called("two.md")[0]), TableQuery(operation="count"))
    assert [text.partition("\n")[0] for _, text in results] == ["2 of the table's 2 rows"] * 2
