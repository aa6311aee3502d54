"""Guesses the encoding of text that is not marked and is not UTF-8."""

import re
from collections import Counter
from itertools import islice

from charset_normalizer import from_bytes

_WESTERN = (
    *("àâçéèêëîïôùûüœ", "äöüßé", "áéíñóúü¿¡ºª", "áàâãçéêíóôõúºª", "àèéìòùçíïóúü·"),
    *("åäöé", "æøåé", "áðéíóúýþæö", "äöõüšž"),
)
_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíľĺňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
# Statistics cannot tell these apart in a short text, but the wrong one spells no known alphabet.
# The commonest comes first and wins ties.
_LATIN_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL,
    "cp1254": ("çğıİöşüâ",),
    "iso8859_2": _CENTRAL,
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
}
_OTHER_SCRIPTS = [
    *("cp1251", "cp932", "gb18030", "cp950", "cp949", "euc_jp", "koi8_r", "cp866"),
    *("cp1253", "cp1255", "cp1256", "cp874", "utf_16_le", "utf_16_be"),
]
_SYMBOLS = "€£¥¢§©®™°±²³µ¼½¾×÷«»“”„‘–—…•·"
_ALSO_INSIDE_WORDS = "’´–—…\N{NO-BREAK SPACE}\N{SOFT HYPHEN}"
_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def guess_code_page(data: bytes) -> str | None:
    sample = _non_ascii_lines(data)
    misfits = {encoding: _misfits(sample, encoding) for encoding in _LATIN_ALPHABETS}
    latin = min(misfits, key=lambda encoding: misfits[encoding])
    runs = re.findall(rb"[\x80-\xff]+", sample)
    total = sum(map(len, runs))
    # Accents are scattered among plain letters, whereas other scripts fill whole words.
    scattered = sum(len(run) for run in runs if len(run) > 3) <= total / 4
    if scattered and misfits[latin] <= total / 10:
        return latin
    best = from_bytes(data if b"\0" in data else sample, cp_isolation=_OTHER_SCRIPTS).best()
    if scattered and (best is None or _accents_sit_in_words(sample)):
        return latin
    return best.encoding if best else None


def _non_ascii_lines(data: bytes) -> bytes:
    lines = (line[0] for line in re.finditer(rb"[^\r\n]+", data) if not line[0].isascii())
    return b"\n".join(map(_around_first_non_ascii, islice(lines, 200)))


def _around_first_non_ascii(line: bytes) -> bytes:
    if len(line) <= 4000:
        return line
    start = max(0, line.decode("ascii", errors="replace").index("\ufffd") - 40)
    piece = line[start : start + 4000]
    # Ending on a space avoids cutting a character of two bytes in half.
    return piece[: piece.rfind(b" ")] if b" " in piece[100:] else line[start:]


def _misfits(sample: bytes, encoding: str) -> int:
    """How many characters are out of place in the language that suits this encoding best."""
    text = f" {sample[: 2**16].decode(encoding, errors='replace')} "
    letters: Counter[str] = Counter()
    misplaced = 0
    for found in _NON_ASCII.finditer(text):
        before, character, after = text[found.start() - 1 : found.end() + 1]
        if character in _ALSO_INSIDE_WORDS:
            continue
        if character in _SYMBOLS:
            misplaced += before.isalpha() and after.isalpha()
        elif character.isupper() and before.islower():
            misplaced += 1
        else:
            letters[character] += 1
    return misplaced + min(
        sum(times for letter, times in letters.items() if letter not in alphabet + alphabet.upper())
        for alphabet in _LATIN_ALPHABETS[encoding]
    )


def _accents_sit_in_words(sample: bytes) -> bool:
    """True of Latin text that fits no one alphabet, such as a list of names from many lands."""
    alone = re.findall(rb"(?<=[A-Za-z]{2})[\x80-\xff](?![\x80-\xff])|[\x80-\xff][a-z]{2}", sample)
    return len(alone) * 2 >= len(re.findall(rb"[\x80-\xff]", sample))
