"""Turns a file into sections of text. Nothing here imports Django.

To add a format, write a module with `parse(data: bytes) -> Parsed` and name it below.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath

from knowledge.parsers.hidden import notice
from knowledge.parsers.sniffing import CONTAINERS, choose_module
from knowledge.parsers.symbols import UNKNOWN, UNKNOWN_WARNING
from knowledge.parsers.types import AllHidden, Parsed, Section, Unreadable, damaged
from ragchat.base.text import clean_line, clean_text

# Modules are named, not imported, so that a format's library loads only when it is needed.
_MODULES = {
    ".avif": "image",
    ".bmp": "image",
    ".csv": "sheets.delimited",
    ".doc": "office.doc",
    ".docx": "office.docx",
    ".eml": "eml",
    ".epub": "epub",
    ".gif": "image",
    ".htm": "html",
    ".html": "html",
    ".jfif": "image",
    ".jpeg": "image",
    ".jpg": "image",
    ".json": "json_text",
    ".jsonl": "json_text",
    ".markdown": "markdown",
    ".md": "markdown",
    ".msg": "msg",
    ".ndjson": "json_text",
    ".ods": "sheets.ods",
    ".odt": "odt",
    ".pdf": "pdf",
    ".png": "image",
    ".ppt": "office.ppt",
    ".pptx": "office.pptx",
    ".rst": "rst",
    ".rtf": "rtf",
    ".srt": "transcript",
    ".tif": "image",
    ".tiff": "image",
    ".tsv": "sheets.delimited",
    ".txt": "plain_text",
    ".vtt": "transcript",
    ".webp": "image",
    ".xhtml": "html",
    ".xls": "sheets.xls",
    ".xlsm": "sheets.xlsx",
    ".xlsx": "sheets.xlsx",
    ".xml": "xml_text",
    ".zip": "zipped",
}
_HIDING_NOTHING = ("json_text", "plain_text", "sheets.delimited")

EXTENSIONS = tuple(sorted(_MODULES))
MAX_FILE_BYTES = 100 * 2**20


def check_supported(filename: str, size: int) -> None:
    if _extension(filename) not in _MODULES:
        raise Unreadable(
            f"This type of file is not supported. Save it as one of: {', '.join(EXTENSIONS)}."
        )
    if size == 0:
        raise Unreadable("The file is empty. Check that it was saved or copied completely.")
    if size > MAX_FILE_BYTES:
        raise Unreadable(
            f"The file is larger than {MAX_FILE_BYTES // 2**20} MB. Split it into smaller files."
        )


def module_for(filename: str, data: bytes) -> str:
    check_supported(filename, len(data))
    with _plain_refusals():
        return choose_module(_MODULES[_extension(filename)], data)


def is_picture(filename: str) -> bool:
    return _MODULES.get(_extension(filename)) == "image"


def may_hide(filename: str, start: bytes = b"") -> bool:
    """Whether a file of this name, which starts so, can hold more than it shows."""
    named = _MODULES.get(_extension(filename), "")
    with suppress(Unreadable):
        return start.startswith(CONTAINERS) or choose_module(named, start) not in _HIDING_NOTHING
    return True


def parse(filename: str, data: bytes) -> Parsed:
    """Parses in this process, with no caps. Servers use `isolation.parse_isolated` instead."""
    parsed = parse_part(filename, data)
    if not parsed.sections:
        raise AllHidden("All of the file's text is hidden or deleted. Show what should be read.")
    return replace(parsed, warning=f"{notice(parsed.hidden)} {parsed.warning}".strip())


def parse_part(filename: str, data: bytes) -> Parsed:
    """For a file inside another, which reports what is hidden in them all."""
    module = import_module(f"{__name__}.{module_for(filename, data)}")
    with _plain_refusals():
        parsed: Parsed = module.parse(data)
    sections = tuple(
        Section(text, clean_line(section.heading), section.page)
        for section in parsed.sections
        if (text := clean_text(section.text)).strip()
    )
    if not sections and not parsed.hidden:
        raise Unreadable("The file contains no text. Check that it is the right file.")
    hidden = tuple(dict.fromkeys(map(clean_line, parsed.hidden)))
    if UNKNOWN_WARNING not in parsed.warning and any(UNKNOWN in each.text for each in sections):
        parsed = replace(parsed, warning=f"{parsed.warning} {UNKNOWN_WARNING}")
    return Parsed(sections, clean_line(parsed.title), clean_line(parsed.warning), hidden)


def picture_in(filename: str, data: bytes) -> bytes:
    """As a model that sees is given it. Empty if the file is not one picture."""
    if module_for(filename, data) != "image":
        return b""
    with _plain_refusals():
        picture: bytes = import_module(f"{__name__}.image").scaled_down(data)
    return picture


def as_text(parsed: Parsed) -> str:
    """All that would be indexed, with each heading shown once above its text."""
    parts = []
    heading = ""
    for section in parsed.sections:
        if section.heading and section.heading != heading:
            parts.append(f"# {section.heading}")
        heading = section.heading
        parts.append(section.text)
    if parsed.title and not (parts and parts[0].removeprefix("# ").startswith(parsed.title)):
        parts.insert(0, parsed.title)
    return "\n\n".join(parts)


@contextmanager
def _plain_refusals() -> Iterator[None]:
    """A damaged file can make a parser raise anything, in words that mean nothing to staff."""
    try:
        yield
    except (Unreadable, MemoryError):
        raise
    except RecursionError:
        raise Unreadable("The file's content is nested too deeply. Save it as PDF.") from None
    except Exception as error:
        raise damaged() from error


def _extension(filename: str) -> str:
    return PurePath(filename.strip()).suffix.lower()
