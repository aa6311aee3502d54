"""Bounds the JSON of a request or a frame, before forms and libraries walk through it."""

import json
from itertools import islice

from ragchat.base.errors import Refusal, TooLarge

MAX_DEPTH = 64
MAX_VALUES = 50_000
_TOO_DEEP = f"The JSON is nested too deeply; the limit is {MAX_DEPTH} levels."


def read_json(text: str | bytes) -> object:
    """Raises ValueError if it is not JSON."""
    try:
        value = json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    level, left = [value], MAX_VALUES
    for _ in range(MAX_DEPTH):
        holders = (each for each in level if isinstance(each, dict | list))
        inner = (v for each in holders for v in (each.values() if isinstance(each, dict) else each))
        level = list(islice(inner, left + 1))
        if (left := left - len(level)) < 0:
            raise TooLarge(f"The JSON has over {MAX_VALUES:,} values.")
        if not level:
            return value
    if any(isinstance(each, dict | list) for each in level):
        raise Refusal(_TOO_DEEP)
    return value


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")
