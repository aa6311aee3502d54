"""What every parser returns or raises."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """Text under one heading, on one page.

    A blank line separates paragraphs; a single line break separates list items or table rows.
    """

    text: str
    heading: str = ""  # The headings above the text, outermost first, joined by " > ".
    page: int | None = None  # Counted from 1.


@dataclass(frozen=True)
class Parsed:
    sections: tuple[Section, ...]
    title: str = ""
    warning: str = ""  # What could not be read, in words for staff.
    hidden: tuple[str, ...] = ()  # What its author hid or deleted, which was left out.


class Unreadable(Exception):
    """The message tells staff why the file cannot be used and what to do about it."""


class AllHidden(Unreadable):
    pass


def damaged() -> Unreadable:
    return Unreadable(
        "The file is damaged, or is not of the type that its name says. Save or download it again."
    )


def protected() -> Unreadable:
    return Unreadable("The file is protected by a password. Save a copy without it and add that.")


def too_large(fault: str) -> Unreadable:
    return Unreadable(f"The file {fault}. Split it into smaller files.")


def save_as(kind: str, extension: str) -> Unreadable:
    return Unreadable(
        f"This is {kind}, which is not supported. Open it and save it as {extension}."
    )
