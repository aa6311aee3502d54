"""Writes what another product's page drew as the Markdown that answers have here."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from conversations.history.markdown import as_markdown
from ragchat.base.text import clean_line

_CODE = (
    r"^[ \t>*\d.-]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+$(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|``[^\n]*?``|`[^`\n]*+`"
)
_ADDRESS = re.compile(r"https?://(?:www\.)?([^\s/?#]++)\S*+", re.IGNORECASE)
_ATTRIBUTE = re.compile(r'\b(\w++)="([^"]*+)"')
LONGEST_LABEL = 200
_LONGEST_ADDRESS = 2000
_MOST_IN_A_CITATION = 10


def outside_code(pattern: str) -> re.Pattern[str]:
    """It matches code too, as the group `code`, which the caller puts back."""
    return re.compile(f"(?P<code>{_CODE})|{pattern}", re.MULTILINE)


# A price has a space before the next dollar sign, or a digit after it.
_FORMULA = outside_code(
    r"(?<![\\$])\$\$(?![,.;:)/])(?P<display>(?:[^$`\n]|\n(?!\n))++)\$\$(?!\$)"
    r"|(?<![\\$0-9A-Za-z])\$(?=[^\s,.;:)/])(?P<inline>[^$`\n]++)(?<=[^\s\\/(])\$(?![$0-9A-Za-z_{])"
)


def with_formulas(text: str) -> str:
    def bracketed(found: re.Match[str]) -> str:
        if found["display"]:
            return rf"\[{found['display']}\]"
        return found["code"] or rf"\({found['inline']}\)"

    return _FORMULA.sub(bracketed, text)


def link(label: str, address: str) -> str:
    """Only the label, unless the address is on the web."""
    site = _ADDRESS.fullmatch(address) if len(address) <= _LONGEST_ADDRESS else None
    label = clean_line(label[:LONGEST_LABEL] or (site[1] if site else ""))
    label = as_markdown(label.replace("[", "(").replace("]", ")"))
    address = quote(address, safe="%/:?#=&+,;@!~*'", errors="ignore") if site else ""
    return f"[{label}]({address})" if site else label


def citation(links: Iterable[str]) -> str:
    """By name, as a number in brackets stands for a source that ragchat can show."""
    named = list(dict.fromkeys(filter(None, links)))[:_MOST_IN_A_CITATION]
    return f" ({', '.join(named)})" if named else ""


class Room:
    """For the links of one answer. A short mark may stand for a long link, over and over."""

    def __init__(self, text: str) -> None:
        self._left = 4 * len(text) + 20_000

    @property
    def is_left(self) -> bool:
        return self._left >= 0

    def fitted(self, words: str) -> str:
        self._left -= len(words)
        return words if self.is_left else ""


def titled(title: str, text: str, language: str | None = None) -> str:
    """With a language, even an empty one, the text is shown as code."""
    if language is not None:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
        language = re.sub(r"[^\w+#-]", "", language[:LONGEST_LABEL])
        text = f"{fence}{language}\n{text.rstrip()}\n{fence}"
    title = as_markdown(clean_line(title[:LONGEST_LABEL]))
    return f"**{title}**\n\n{text}" if title else text


def attributes_in(tag: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(tag))
