"""Chooses a parser by a file's content, since names are often wrong."""

import re

from knowledge.parsers.archive import Archive
from knowledge.parsers.types import Unreadable, damaged, protected, save_as

TELLING_BYTES = 4096
CONTAINERS = _ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_WORKBOOKS = ("sheets.xls", "sheets.xlsx", "sheets.ods")
_MAIN_PARTS = {
    b"wordprocessingml.document.main": "office.docx",
    b"wordprocessingml.template.main": "office.docx",
    b"ms-word.document.macroEnabled.main": "office.docx",
    b"presentationml.presentation.main": "office.pptx",
    b"presentationml.slideshow.main": "office.pptx",
    b"ms-powerpoint.presentation.macroEnabled.main": "office.pptx",
    b"spreadsheetml.sheet.main": "sheets.xlsx",
    b"spreadsheetml.template.main": "sheets.xlsx",
    b"ms-excel.sheet.macroEnabled.main": "sheets.xlsx",
}
_MEDIA_TYPES = {
    b"opendocument.text": "odt",
    b"opendocument.spreadsheet": "sheets.ods",
    b"epub+zip": "epub",
}
_WEB_PAGE = re.compile(
    rb"(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html)[\s>]", re.I | re.DOTALL
)
_IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftypavif", re.DOTALL)
_WEB_FRAGMENT = re.compile(rb"<(?:table|meta|head|body|div|style|h\d|p)[\s>]", re.I)


def choose_module(named: str, data: bytes) -> str:
    """`named` is the module that the file's extension suggests."""
    if data.startswith(_ZIP):
        return _zipped(Archive(data), named)
    if data.startswith(_COMPOUND):
        return _compound(data)
    if _IMAGE.match(data):
        return "image"
    # Dropping NULs and byte order marks shows how text starts in any encoding.
    start = data[:TELLING_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if start.startswith(b"%PDF-"):
        return "pdf"
    if start.startswith(b"{\\rtf"):
        return "rtf"
    if named in (*_WORKBOOKS, "sheets.delimited"):
        return _exported_table(named, start)
    if named in ("plain_text", "json_text", "rtf", "xml_text") and _WEB_PAGE.match(start):
        return "html"
    # "Export to Word" often produces a web page, alone or packed as an email is.
    if named == "office.doc" and (_WEB_PAGE.match(start) or _WEB_FRAGMENT.match(start)):
        return "html"
    if named in ("office.doc", "msg") and re.search(rb"(?im)^MIME-Version:", start):
        return "eml"
    if named in ("office.doc", "office.ppt", "msg"):
        raise damaged()
    return named


def _zipped(archive: Archive, named: str) -> str:
    for listing, modules in (("[Content_Types].xml", _MAIN_PARTS), ("mimetype", _MEDIA_TYPES)):
        types = archive.read(listing) if listing in archive else b""
        for media_type, module in modules.items():
            if media_type in types:
                return module
    if "META-INF/container.xml" in archive:
        return "epub"
    if "xl/workbook.bin" in archive:
        raise save_as("a binary Excel workbook", ".xlsx")
    if named == "zipped":
        return named
    raise Unreadable(
        "Despite its name, this file is a zip archive or a type of document that is not supported. "
        "Unpack it, or save it as PDF."
    )


def streams_in(data: bytes) -> set[str]:
    """Only the top level counts, because a Word file can have a workbook embedded in it."""
    from xlrd.compdoc import CompDoc

    if not data.startswith(_COMPOUND):
        return set()
    entries = CompDoc(data).dirlist
    return {entries[child].name.lower() for child in entries[0].children}


def _compound(data: bytes) -> str:
    streams = streams_in(data)
    if "encryptedpackage" in streams:
        raise protected()
    if "worddocument" in streams:
        return "office.doc"
    if "powerpoint document" in streams:
        return "office.ppt"
    if streams & {"workbook", "book"}:
        return "sheets.xls"
    if "__properties_version1.0" in streams:
        return "msg"
    raise damaged()


def _exported_table(named: str, start: bytes) -> str:
    """An "export to Excel" button often produces a web page or delimited text."""
    if _WEB_PAGE.match(start) or _WEB_FRAGMENT.match(start):
        return "html"
    if start.startswith((b"<?xml", b"<Workbook")):
        raise save_as("an XML file", ".xlsx")
    if start.startswith(b"MIME-Version:"):
        return "eml"
    if re.match(rb'(?:\[\s*)?\{\s*"[^"]*"\s*:', start):
        return "json_text"
    return "sheets.delimited" if re.search(rb"[,;\t][^,;\t\n]*[\r\n]", start) else named
