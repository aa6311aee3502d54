"""Turns the bytes of a text file into clean text, whatever encoding it was saved in."""

import codecs
import re
import unicodedata
from contextlib import suppress

from knowledge.parsers.code_pages import guess_code_page
from knowledge.parsers.types import Unreadable
from ragchat.base.text import clean_text

_SAMPLE_BYTES = 2**16

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Programs that name one of these standards use the larger Windows version of it.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_OTHER_FORMATS = {
    b"%PDF-": "a PDF. Rename it so that it ends in .pdf",
    b"{\\rtf": "a rich text (RTF) document. Save it as plain text or PDF",
    b"PK\x03\x04": "an office document or a zip archive. Save it as plain text or PDF",
    b"\xd0\xcf\x11\xe0": "an office document. Save it as plain text or PDF",
}
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_INVISIBLE = re.compile("[\ufeff\ufffe\uffff\u200b]")
_UNICODE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")


def decode(data: bytes, declared: str = "") -> str:
    """`declared` is the charset that the file claims, which is used if the bytes bear it out."""
    for signature, advice in _OTHER_FORMATS.items():
        if data[:1024].lstrip().startswith(signature):
            raise Unreadable(f"Despite its name, this file is {advice}.")
    text = _decode(data, declared)
    if text is None or _is_binary(text):
        raise Unreadable(
            "This file is not text, or its encoding could not be recognised. "
            "Open it in the program that made it and save it as UTF-8 text."
        )
    text = _INVISIBLE.sub("", TERMINAL_COLOUR.sub("", text))
    text = clean_text(_UNICODE_LINE_BREAK.sub("\n", text))
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def without_fence(text: str) -> str:
    """Data copied from a chat or a README often comes inside a Markdown code fence."""
    fenced = re.fullmatch(r"\s*```\w* *\n(.*)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def _decode(data: bytes, declared: str) -> str | None:
    if encoding := _wide_encoding(data[:_SAMPLE_BYTES]):
        return data.decode(encoding, errors="replace")
    claimed = _codec(declared)
    try:
        # These encodings use only ASCII's bytes, so they would pass for UTF-8.
        return data.decode(claimed if claimed.startswith(("iso2022", "utf-7", "hz")) else "utf-8")
    except UnicodeDecodeError:
        pass
    if claimed:
        with suppress(UnicodeError, LookupError):
            return data.decode(claimed)
    if _is_damaged_utf8(data):
        return _repair_utf8(data)
    data = data.removeprefix(codecs.BOM_UTF8)
    encoding = guess_code_page(data)
    return data.decode(encoding, errors="replace") if encoding else None


def _codec(charset: str) -> str:
    try:
        name = codecs.lookup(charset.lower().removeprefix("x-").replace("windows-", "cp")).name
    except (LookupError, ValueError):
        return ""
    # A claim of UTF-16 that could be read as ASCII is false.
    return "" if name.startswith(("utf-16", "utf-32")) else _SUPERSETS.get(name, name)


def _wide_encoding(sample: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if sample.startswith(mark):
            return encoding
    if len(sample) >= 8 and len(sample) % 4 == 0:
        if not any(sample[3::4]) and max(sample[2::4]) <= 2:
            return "utf-32-le"
        if not any(sample[0::4]) and max(sample[1::4]) <= 2:
            return "utf-32-be"
    # In UTF-16, every other byte of an alphabet's text is one that is otherwise a control code.
    codes = rb"[\x00-\x13]" if b"\0" in sample else rb"[\x00-\x08\x0e-\x13]"
    even, odd = (len(re.findall(codes, sample[start::2])) for start in (0, 1))
    if max(even, odd) >= max(2, len(sample) / 4) and max(even, odd) > 2 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_damaged_utf8(data: bytes) -> bool:
    """Other encodings seldom make valid UTF-8 by chance, so a majority of it settles the matter."""
    # A few of these bytes are no evidence of a code page, where they are undefined or very rare.
    without_strays = data.translate(None, b"\x81\x8d\x8f\x90\x9d\xfe\xff")
    if len(data) - len(without_strays) < 4 and without_strays.isascii():
        return True
    text = data.decode("utf-8", errors="replace")
    bad = text.count("\N{REPLACEMENT CHARACTER}")
    good = len(text) - len(text.encode("ascii", errors="ignore")) - bad
    return good >= 2 * bad or (good >= bad and re.search("[À-ÿ‘-”€]", text) is not None)


def _repair_utf8(data: bytes) -> str:
    """Keeps a lone accented letter that was pasted in from Windows. Other bad bytes get cleaned."""
    text = data.decode("utf-8", errors="surrogateescape")
    letter = "[\udcc0-\udcfd](?![\udc80-\udcff])"
    return re.sub(
        f"(?<=[A-Za-z]){letter}|{letter}(?=[a-z])", lambda bad: chr(ord(bad[0]) - 0xDC00), text
    )


def _is_binary(text: str) -> bool:
    # Some programs pad a file with NULs, and a few stray codes do not stop it being text.
    sample = text.rstrip("\0")[:_SAMPLE_BYTES]
    strange = sum(
        character == "\N{REPLACEMENT CHARACTER}"
        or unicodedata.category(character) in ("Cc", "Cn", "Co", "Cs")
        for character in re.sub(r"[\s\x1b]", "", sample)
    )
    return strange > max(3, len(sample) / 25) or strange > len(sample) / 3
