"""Every function that takes people's text and little else, on long repeated text."""

import importlib
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime

import pytest

from ragchat.base.errors import Refusal
from tests.limits.effort import repeated, seconds_for
from tests.limits.patterns import ROOT

TAKES_TEXT = re.compile(
    r"(?m)^def ([a-z]\w*)\(\s*(?:text|answer|message|sentence|statement|question|markdown): str\b"
)
FOLDERS = [
    *(
        f"conversations/{each}"
        for each in ("answering", "governance", "history", "memory", "transfer")
    ),
    *(
        "knowledge/ingestion",
        "knowledge/parsers",
        "knowledge/search",
        "ragchat/base",
        "ragchat/inference",
    ),
]
OTHER_ARGUMENTS = {
    "today": date(2025, 3, 1),
    "said_at": datetime(2025, 3, 1, tzinfo=UTC),
    "numbers": [1],
    "source_numbers": [1],
    "number": 1,
    "sources": ["The fee is 5 euros."],
    "passage": "The fee is 5 euros. It is due on Monday.",
    "doubts": [],
    "history": [],
    "limit": 100,
}
PARTS = [
    *".1 a\n中",
    *["![", "Dr. ", "1,", "a-", '"A b. ', "“A. ", "A [1]. ", "- a:\n", "I am 5 kg ", "two "],
    *["on 3 May ", "last week, ", "my password is ", "`a` <", "forget "],
]
SHORT, LONG = 1500, 48_000


def takes_only_text(function):
    _, *others = inspect.signature(function).parameters.values()
    return all(each.name in OTHER_ARGUMENTS or each.default is not each.empty for each in others)


def text_functions():
    for file in (file for folder in FOLDERS for file in sorted((ROOT / folder).rglob("*.py"))):
        module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
        for name in TAKES_TEXT.findall(file.read_text()):
            if takes_only_text(function := getattr(importlib.import_module(module), name)):
                yield pytest.param(function, id=f"{module}.{name}")


def slow_parts(run):
    """Those whose cost for a character grows with the text. Quadratic would be 32 times."""

    def cost(part, length, at_most):
        return seconds_for(run, repeated("Hello ", part, "x", length), at_most=at_most)

    run("Loads what it needs, on 3 May: two 5 kg.")
    costs = {part: cost(part, SHORT, 2) for part in PARTS}
    allowed = {part: min(max(0.5, 5 * costs[part] * LONG / SHORT), 10) for part in PARTS}

    return [part for part in PARTS if cost(part, LONG, allowed[part]) > allowed[part]]


@pytest.mark.slow
@pytest.mark.parametrize("function", list(text_functions()))
def test_its_time_grows_no_faster_than_the_text(store, function):
    wanted = inspect.signature(function).parameters.keys() & OTHER_ARGUMENTS.keys()

    def run(text):
        with suppress(Refusal, ValueError):
            result = function(text, **{name: OTHER_ARGUMENTS[name] for name in wanted})
            return list(result) if isinstance(result, Iterator) else result

    assert not slow_parts(run)
