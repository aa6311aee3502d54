from datetime import date

import pytest

from conversations.memory.dates import periods_in

WEDNESDAY = date(2025, 1, 15)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Yesterday", "2025-01-14", "2025-01-14"),
        ("last week", "2025-01-06", "2025-01-12"),
        ("the past week", "2025-01-06", "2025-01-15"),
        ("last weekend", "2025-01-11", "2025-01-12"),
        ("last month", "2024-12-01", "2024-12-31"),
        ("last Wednesday", "2025-01-08", "2025-01-08"),
        ("three days ago", "2025-01-12", "2025-01-12"),
        ("in March", "2024-03-01", "2024-03-31"),
        ("May 2023", "2023-05-01", "2023-05-31"),
        ("the 3rd of June, 2023", "2023-06-03", "2023-06-03"),
        ("Oct. 13, 2023", "2023-10-13", "2023-10-13"),
        ("20 January", "2025-01-20", "2025-01-20"),
        ("on Friday", "2025-01-10", "2025-01-10"),
        ("next Friday", "2025-01-17", "2025-01-17"),
        ("a couple of weeks ago", "2024-12-25", "2025-01-08"),
        ("29 February", "2024-02-29", "2024-02-29"),
        ("in 2022-05-04's notes", "2022-05-04", "2022-05-04"),
        ("in 2022", "2022-01-01", "2022-12-31"),
    ],
)
def test_a_named_date_is_read(text, first, last):
    ((period, *_),) = periods_in(text, WEDNESDAY)
    assert tuple(map(str, period)) == (first, last)


@pytest.mark.parametrize("text", ["May I march?", "April rang", "31 June 2023", "2023-13-45"])
def test_other_words_are_not_dates(text):
    assert periods_in(text, WEDNESDAY) == []
