"""Makes text from outside safe to store."""

import re

# PostgreSQL refuses NUL and psycopg refuses lone surrogates; a terminal obeys the other controls.
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_OTHER_LINE_BREAKS = re.compile("\r\n|[\r\x0b\x0c]")


def clean_text(text: str) -> str:
    return _OTHER_LINE_BREAKS.sub("\n", _UNSTORABLE.sub("", text))


def clean_line(text: str) -> str:
    return " ".join(clean_text(text).split())
