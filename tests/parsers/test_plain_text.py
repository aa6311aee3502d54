import textwrap

import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Section

PROSE = (
    "Staff who travel for work may claim the cost of meals. Send each receipt to Maria Lopez in "
    "Finance within 30 days, or the claim will be refused. The limit is 40 euros a day."
)


def read(text):
    return as_text(parse("a.txt", text.encode()))


@pytest.mark.parametrize("width", [35, 50, 60, 72, 80, 100])
def test_wrapped_prose_is_joined(width):
    wrapped = textwrap.fill(PROSE, width).replace("\n", "\r\n")
    assert read(f"{wrapped}\r\n\r\n\r\n{wrapped}") == f"{PROSE}\n\n{PROSE}"


@pytest.mark.parametrize(
    "text",
    [
        "apples\npears\nplums",
        "Alice Smith, Finance, room 12, extension 4411\nBob Jones, Legal, room 14, extension 4412",
        "2024-03-01 10:00:01 backup started on the host\n2024-03-01 10:00:09 backup finished well.",
        "Opening hours: from nine until five on weekdays\nAddress: 1 High Street, Springfield.",
        "Tea     2.00   served all day in the canteen\ncoffee  2.50   served until noon only.",
    ],
)
def test_lists_tables_and_logs_keep_their_lines(text):
    assert read(text) == text


def test_a_wrapped_list_item_is_one_line():
    text = "- Bring your passport and a copy of the\n  invitation letter.\n- Arrive early."
    assert read(text) == (
        "- Bring your passport and a copy of the invitation letter.\n- Arrive early."
    )


def test_japanese_is_joined_without_a_space():
    lines = ["会議室を使うときは前の日までに総務部へ", "申し込んでください。"]
    assert read("\n".join(lines)) == "".join(lines)


def test_an_underlined_line_is_a_heading():
    assert parse("a.txt", b"Leave\n=====\n\nAsk first.").sections == (
        Section("Ask first.", "Leave"),
    )


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Staff parking\n\nIt needs a permit.", "Staff parking"),
        ("Parking needs a permit.\n\nAsk at reception.", ""),
        ("Bring these:\n\nA permit.", ""),
        ("parking needs a permit", ""),
    ],
)
def test_a_short_first_line_that_stands_alone_is_the_title(text, title):
    parsed = parse("a.txt", text.encode())
    assert (parsed.title, as_text(parsed)) == (title, text)
