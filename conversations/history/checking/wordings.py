"""The codes and quotations in a sentence, which have to stand letter for letter in a source."""

import re
import unicodedata
from itertools import filterfalse

# An address, an id, a telephone number or a version. "12-week" and "5kg" are figures.
_CODE = re.compile(
    r"(?<![\w@./-])(?:https?://[^\s<>`)\]\"”]+|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|\d{1,4}[A-JLN-Z]\b"
    r"|(?!USD|EUR|GBP|JPY)(?:[A-Z]+[-_/]|[A-Za-z]+_?)\d(?:[-_./]?[A-Za-z0-9])*"
    r"|(?!\d\d-\d\d-\d{4})(?:\+\d|0\d)(?:[ ()-]{0,2}\d){7,13}(?!\d)|\(?\d{3}\)?[ -]\d{3}-\d{4}"
    r"|\d{1,3}(?:\.\d{1,3}){2,3}(?<!\.000)(?![.,]?\d)(?! ?[€%]))",
    re.ASCII,
)
_QUOTATION = re.compile(
    r"\"([^\"]+)\"|“([^“”]+)”|„([^„“]+)“|«([^«»]+)»|「([^「」]+)」"
    r"|(?<!\w)‘([^‘\n]+?)’(?!\w)"
)
_WORD = re.compile(r"\d+|[\u2e80-\u9fff]|[^\W\d_\u2e80-\u9fff]+")
_LEFT_OUT = re.compile(r"…|\.\.\.|\[[^\[\]]*\]")
_GROUPED_ANYHOW = 8  # digits
_SPELLINGS = {
    r"(?<=\w\w[iy])s(?=[eai])": "z",
    r"(?<=\w{3})our": "or",
    r"tre(?=s?\b)": "ter",
    r"ence\b": "ense",
    "ll": "l",
}


def codes_in(sentence: str) -> list[str]:
    return [re.sub(r"^https?://(?:www\.)?", "", each) for each in _CODE.findall(sentence)]


def without_codes(sentence: str) -> str:
    return _CODE.sub(" ; ", sentence)


def quotations_in(sentence: str) -> list[str]:
    """One that leaves words out is several."""
    quoted = ("".join(groups) for groups in _QUOTATION.findall(sentence))
    return [part for each in quoted for part in _LEFT_OUT.split(each) if words_of(part)]


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation. Numbers and ideographs stand alone."""
    if not text.isascii():
        text = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())


def stands_in(wording: str, words: list[str]) -> bool:
    """ "Organise" is "organize", but "15" is not "16"."""
    wanted = words_of(wording)
    if f" {' '.join(wanted)} " in f" {' '.join(words)} ":
        return True
    if "".join(wanted).isdigit() and len("".join(wanted)) > _GROUPED_ANYHOW:
        return "".join(wanted) in "".join(words)
    return f" {_respelled(wanted)} " in f" {_respelled(words)} "


def _respelled(words: list[str]) -> str:
    text = " ".join(words)
    for british, american in _SPELLINGS.items():
        text = re.sub(british, american, text)
    return text
