"""Tells a document's title from what a program filled in for it."""

import re

_PLACEHOLDER = re.compile(
    r"untitled.*|microsoft \w+ - .*|powerpoint[ -]pr\w+|pr\w+ (?:de |di |do )?powerpoint"
    r"|word document|slide 1|.*\.[a-z]{3,4}|about:blank",
    re.IGNORECASE,
)


def real_title(title: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(title.strip()) else title.strip()
