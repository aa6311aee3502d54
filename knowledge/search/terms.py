"""Reduces text to search terms, the same way for passages, questions and both databases."""

import re
import threading
import unicodedata

import Stemmer

MAX_TERM_LENGTH = 40

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can cannot could d did do does doing don each either else for from further had has
    have having he her here hers him his how i if in into is isn it its just let ll m may me might
    mine more most much must my no nor not now of off ok okay on once only or other our ours out
    own please re s same shall she should so some such t tell than that the their theirs them then
    there these they this those through to too until up us ve very was we were what when where
    whether which while who whom whose why will with would yes you your yours""".split()  # noqa: SIM905
)

# Scripts written without spaces: Thai and Lao, Myanmar, Khmer, kana, Han, and Hangul's particles.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
)
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not word characters to `re`
_WORD = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[{_INDIC}])+)")
_CODE = re.compile(r"(?<![a-z0-9])[a-z0-9]{1,20}(?:[-_./][a-z0-9]{1,20}){1,6}", re.IGNORECASE)
_CODE_TERM = re.compile(r"[a-z]+\d\d[a-z0-9]*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,}\b")
_LETTERS_OR_DIGITS = re.compile(r"[a-z]+|\d+")
# Accents, Hebrew and Arabic vowel marks, and characters that take no space.
_MARKS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f\u200b-\u200f\ufeff]")
_per_thread = threading.local()


def terms_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text)))
    text = text.replace("\u2010", "-")  # what a non-breaking hyphen has become
    shouting = text.isupper()
    terms: list[str] = []
    for unspaced, word in _WORD.findall(text):
        if unspaced:
            terms += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        elif word.casefold() not in STOP_WORDS or (_is_acronym(word) and not shouting):
            terms += _forms(word.casefold())
    # ERR-4012, ERR_4012 and err4012 share the term err4012.
    codes = (re.sub(r"[-_./]", "", code).lower() for code in _CODE.findall(text))
    return terms + [code[:MAX_TERM_LENGTH] for code in codes if not code.isalpha()]


def distinct_terms(text: str) -> set[str]:
    """The same as the set of its terms, but a word that comes again is not read again."""
    return set(terms_of(" ".join(set(text.split()))))


def is_code(term: str) -> bool:
    return bool(_CODE_TERM.fullmatch(term))


def parts_of(term: str) -> list[str]:
    return _LETTERS_OR_DIGITS.findall(term) if is_code(term) else [term]


def codes_in(text: str) -> list[str]:
    return [term for term in terms_of(text) if is_code(term)]


def names_in(text: str) -> list[str]:
    """The terms of words that are capitalised inside a sentence, unless most words are."""
    names = _NAME.findall(text)
    return terms_of(" ".join(names)) if len(names) * 2 <= len(text.split()) else []


def _is_acronym(word: str) -> bool:
    return len(word) > 1 and word.isupper() and word != "OK"


def _forms(word: str) -> tuple[str, ...]:
    word = word[:MAX_TERM_LENGTH]
    if word.isascii() and not word.isalpha():
        parts = [part for part in _LETTERS_OR_DIGITS.findall(word) if len(part) > 1]
        return tuple(dict.fromkeys([word, *parts[:4]]))
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    return (_per_thread.stemmer.stemWord(word),)
