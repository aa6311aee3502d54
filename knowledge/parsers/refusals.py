"""The causes of refusal that several formats share."""

from knowledge.parsers.types import Unreadable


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
