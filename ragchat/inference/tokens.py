"""Estimates token counts without a tokenizer, since the server's model can be any model.

Estimates err high, because some servers cut an overlong prompt without saying so.
"""

import re
from bisect import bisect_right

# Vocabularies favour English. Other languages, names and codes break into shorter pieces.
_ENGLISH = re.compile(r"\b(?:the|and|that|this|with|from|have|are|you|what|how)\b", re.IGNORECASE)
# Each match counts as one token. A space is free before a letter, but not before a digit.
_ENGLISH_TOKEN = re.compile(r" ?(?:[A-Z]?[a-z]{1,6}|[A-Z]{1,2})| {2,8}(?= )|[\x00-\x7f]")
_OTHER_TOKEN = re.compile(r" ?(?:[a-z]{1,3}|[A-Z])| {2,8}(?= )|[\x00-\x7f]")
# Beyond ASCII each byte can be a token, but even small vocabularies have these letters whole.
_COMMON_CYRILLIC = re.compile("[а-я]")


def estimate_tokens(text: str) -> int:
    ascii_tokens = sum(_ascii_tokens(line) for line in text.splitlines(keepends=True))
    other_bytes = len(text.encode(errors="surrogatepass")) - len(text.encode("ascii", "ignore"))
    return ascii_tokens + other_bytes - len(_COMMON_CYRILLIC.findall(text))


def cut_to_tokens(text: str, limit: int) -> str:
    if estimate_tokens(text) <= limit:
        return text
    lengths = range(1, len(text))
    return text[: bisect_right(lengths, limit, key=lambda end: estimate_tokens(text[:end]))]


def _ascii_tokens(line: str) -> int:
    token = _ENGLISH_TOKEN if _ENGLISH.search(line) else _OTHER_TOKEN
    return len(token.findall(line))
