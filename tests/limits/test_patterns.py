"""Every regular expression in the product, on long repeated text.

A linear one reads the long text in hundredths of a second, and a quadratic one in many seconds.
"""

import re

import pytest

from tests.limits.effort import repeated, seconds_for
from tests.limits.patterns import ROOT, patterns_in, patterns_of, repetitions_for, source_files

SHORT, LONG, SECONDS = 2000, 200_000, 1


def slow_text_for(pattern, method):
    """Short texts pick the few that are worth trying at length."""
    run, costs = getattr(pattern, method), []
    for text in repetitions_for(pattern):
        costs.append((seconds_for(run, repeated(*text, SHORT), at_most=0.03), text))
        if costs[-1][0] > SECONDS and is_slow(run, text):
            return text
    suspects = [text for cost, text in sorted(costs)[-3:] if cost > 0.0002]
    return next((text for text in suspects if is_slow(run, text)), None)


def is_slow(run, text):
    return seconds_for(run, repeated(*text, LONG), at_most=SECONDS) > SECONDS


def slow_among(patterns):
    tried = (
        (pattern.pattern, method, slow_text_for(pattern, method)) for pattern, method in patterns
    )
    return [each for each in tried if each[-1]]


@pytest.mark.parametrize("file", source_files(), ids=lambda file: str(file.relative_to(ROOT)))
def test_every_pattern_is_linear(file):
    assert not (slow := slow_among(patterns_of(file))), "\n".join(map(ascii, slow))


@pytest.mark.parametrize(
    "source",
    [
        r"END = re.compile(r'[.!?]+\s')",
        r"def f(text): return re.fullmatch(r'key=(\w+ ?)+;', text)",
        "ALL = {r'<b>.*?</b>': ''}\ndef f(t):\n for a, b in ALL.items(): re.sub(a, b, t)",
    ],
)
def test_a_slow_pattern_is_found(source):
    exec(source, names := {"re": re})
    assert slow_among(patterns_in(source, names))
