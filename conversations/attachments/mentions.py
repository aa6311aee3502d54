"""Tells from an English question which attached files it is about, and whether as a whole."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from conversations.models import Attachment
from knowledge.search.terms import terms_of

_KINDS = (
    r"file|doc(?:ument)?|pdf|upload|attachment|(?:spread)?sheet|slide|deck|presentation|paper"
    r"|report|article|text|note|letter|e-?mail|contract|book"
)
_A_FILE = re.compile(
    r"\b(?:(?:the|my|this|these|both|that|those) (?:attach(?:ed|ments?)|uploaded|files?|pdfs?)"
    rf"|(?:this|these) (?:{_KINDS})s?|I(?:['’]ve| have)?(?: just)? (?:attached|uploaded))\b",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"\b(?:both|all|each|files|attachments|documents|pdfs)\b", re.IGNORECASE)
_POINTS = re.compile(rf"\b(?:this|these|it|them|here|the (?:{_KINDS})s?)\b", re.IGNORECASE)
_SUMMING_UP = frozenset(
    terms_of(
        """summarise summarize summary sum overview outline gist recap tldr tl dr abstract digest
        main key takeaways highlights points"""
    )
)
# A question of these words alone brings no subject of its own.
_NO_SUBJECT = _SUMMING_UP | frozenset(
    terms_of(
        _KINDS.replace("|", " ")
        + """ doc document spreadsheet sheet email attached uploaded explain describe read review
        translate say contain content cover mean important ideas topics findings give write make
        list need want like know help understand look take whole brief briefly short quick simple
        simply plain words terms bullet sentences paragraph lines few one two three four five ten
        thanks hi hello english french german spanish italian portuguese dutch chinese japanese"""
    )
)


def files_meant(
    question: str, files: Sequence[Attachment], new: Sequence[Attachment]
) -> Sequence[Attachment]:
    """`new` are those attached since the last answer, which a bare "this" can mean."""
    if named := [file for file in files if _is_named(file, question)]:
        return named
    if _A_FILE.search(question):
        return files if _SEVERAL.search(question) else new or files
    terms = set(terms_of(question))
    only_sums_up = bool(terms & _SUMMING_UP) and terms <= _NO_SUBJECT
    if _POINTS.search(question) or only_sums_up:
        names_a_kind = only_sums_up and re.search(rf"(?i)\bthe (?:{_KINDS})s?\b", question)
        return new or (files if names_a_kind else [])
    return []


def wants_the_whole(question: str, files: Sequence[Attachment]) -> bool:
    names = {term for file in files for term in terms_of(file.filename)}
    return set(terms_of(question)) <= _NO_SUBJECT | names


def _is_named(file: Attachment, question: str) -> bool:
    """By its whole name, or as in "summarise the lease" for lease.pdf."""
    if file.filename.casefold() in question.casefold():
        return True
    terms, name = set(terms_of(question)), set(terms_of(PurePath(file.filename).stem))
    subject = terms - _NO_SUBJECT
    return bool(terms & _SUMMING_UP and subject) and subject <= name
