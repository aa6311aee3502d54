import csv
import io
from decimal import Decimal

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
        (["£1,200.50", "£300"], "1500.50"),
        (["1.200,50 €", "1.000 €"], "2200.50"),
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
    assert "6 of the table's 6 rows" in found and f"sum of Cost {Decimal(60)}\n" in found


def test_a_column_that_is_not_there_is_an_error(result):
    with pytest.raises(ToolFailed, match="columns"):
        result([["Van", "Cost"], ["V1", "10"]], operation="sum", column="Price")
