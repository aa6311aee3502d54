"""Guesses the encoding of text that is not marked and is not UTF-8."""

import re
import unicodedata
from collections import Counter
from itertools import islice, pairwise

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
# About ten letters make up two thirds of any text in an alphabet.
_FREQUENT_LETTERS = {
    "cp1251": "оеаинтсрвлі",
    "koi8_r": "оеаинтсрвл",
    "cp866": "оеаинтсрвл",
    "cp1253": "αοιετσνηυρίό",
    "cp1255": "יוהמלארתבש",
    "cp1256": "اليمونرتبة",
    "cp874": "านรอกเงมยลวดัี่้ิ",
}
# Each national standard keeps its punctuation and everyday characters in these first bytes.
_EVERYDAY_ROWS = {
    "gb2312": {*range(0xA1, 0xA4), *range(0xB0, 0xD8)},
    "big5": {*range(0xA1, 0xC7)},
    "euc_jp": {*range(0xA1, 0xA6), *range(0xB0, 0xD0)},
    "euc_kr": {*range(0xA1, 0xA4), *range(0xB0, 0xC9)},
}
_EAST_ASIAN_STANDARDS = {
    "cp932": ["euc_jp"],
    "gb18030": ["gb2312"],
    "cp949": ["euc_kr"],
    "euc_jp": ["euc_jp"],
    "cp950": ["big5"],
    "utf_16_le": list(_EVERYDAY_ROWS),
    "utf_16_be": list(_EVERYDAY_ROWS),
}
_SYMBOLS = "€£¥¢§©®™°±²³µ¼½¾×÷«»“”„‘–—…•·"
_ALSO_INSIDE_WORDS = "’´–—…\N{NO-BREAK SPACE}\N{SOFT HYPHEN}"
_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def guess_code_page(data: bytes) -> str | None:
    # Chinese or Japanese in UTF-16 looks like Latin letters strewn with control codes.
    if re.search(rb"[\x00-\x08]", data[:4096]):
        for encoding in ("utf_16_le", "utf_16_be"):
            if _familiarity(data, encoding) > 0.85:
                return encoding
    sample = _non_ascii_lines(data)
    misfits = {encoding: _misfits(sample, encoding) for encoding in _LATIN_ALPHABETS}
    latin = min(misfits, key=lambda encoding: misfits[encoding])
    runs = re.findall(rb"[\x80-\xff]+", sample)
    total = sum(map(len, runs))
    spells_an_alphabet = misfits[latin] <= total / 10
    # Accents are scattered among plain letters, whereas other scripts fill whole words.
    scattered = sum(len(run) for run in runs if len(run) > 3) <= total / 4
    if spells_an_alphabet and scattered and re.search(rb"[A-Za-z\d]", sample):
        return latin
    if scattered and _accents_sit_in_words(sample):
        return latin
    scores = {
        encoding: _familiarity(data if "utf_16" in encoding else sample, encoding)
        for encoding in (*_EAST_ASIAN_STANDARDS, *_FREQUENT_LETTERS)
    }
    other = max(scores, key=lambda encoding: scores[encoding])
    if total > 1 and scores[other] >= 0.7:
        return other
    if spells_an_alphabet:
        return latin
    # The library's statistics cope with unusual vocabulary, but mislead on a short text.
    best = from_bytes(sample, cp_isolation=list(scores)).best() if total > 200 else None
    return best.encoding if best else None


def _familiarity(sample: bytes, encoding: str) -> float:
    """From 0 to 1, how much the decoded text consists of its script's usual characters."""
    text = sample[:8192].decode(encoding, errors="replace")
    characters = _NON_ASCII.findall(text)
    if not characters:
        return 0
    errors = characters.count("\N{REPLACEMENT CHARACTER}")
    if encoding in _FREQUENT_LETTERS:
        usual = sum(character.lower() in _FREQUENT_LETTERS[encoding] for character in characters)
        # A wrong code page scatters capitals and symbols inside words.
        errors += sum(
            before.islower() and after.isupper() for before, after in pairwise(text)
        ) + sum(unicodedata.category(character)[0] in "SC" for character in characters)
        share = (usual - errors) / len(characters)
        return min(0.95, share / 0.7)
    standards = _EAST_ASIAN_STANDARDS[encoding]
    usual = sum(any(_is_everyday(one, name) for name in standards) for one in characters)
    # The same bytes can spell Korean or Chinese, but only Korean has spaces between its words.
    is_spaced = len(re.findall(r"[^\x00-\x7f] [^\x00-\x7f]", text)) > len(characters) / 12
    if "utf_16" not in encoding and is_spaced != (encoding == "cp949"):
        errors += 1
    return (usual - errors / 2) / len(characters)


def _is_everyday(character: str, standard: str) -> bool:
    encoded = character.encode(standard, errors="ignore")
    return len(encoded) == 2 and encoded[0] in _EVERYDAY_ROWS[standard]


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
        before, character, after = text[found.start() - 1], found[0], text[found.end()]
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
