"""Estimates token counts without a tokenizer, since the server's model can be any model.

Estimates err high: some servers cut an overlong prompt without saying so.
"""

import re
from bisect import bisect_right

# Each match counts as one token. A space is free only before a letter, which absorbs it.
_ASCII_TOKEN = re.compile(
    r" ?(?:[A-Z]?[a-z]{1,5}|[A-Z]{1,2})| {2,8}(?= )|[\x00-\x7f]",
)
_TWO_BYTE_LETTER = re.compile("[а-я]")


def estimate_tokens(text: str) -> int:
    ascii_tokens = len(_ASCII_TOKEN.findall(text))
    other_bytes = len(text.encode(errors="surrogatepass")) - len(text.encode("ascii", "ignore"))
    return ascii_tokens + other_bytes - len(_TWO_BYTE_LETTER.findall(text))


def cut_to_tokens(text: str, limit: int) -> str:
    if estimate_tokens(text) <= limit:
        return text
    lengths = range(1, len(text))
    return text[: bisect_right(lengths, limit, key=lambda end: estimate_tokens(text[:end]))]
