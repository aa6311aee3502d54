"""E-books: the chapters in reading order, without the table of contents."""

from knowledge.parsers.archive import Archive, attribute, resolve
from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.html import all_blocks
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.types import Parsed, Unreadable

_ENCRYPTION = "META-INF/encryption.xml"


def parse(data: bytes) -> Parsed:
    archive = Archive(data)
    path = attribute(archive.xml("META-INF/container.xml"), ".//rootfile", "full-path")
    book = archive.xml(path)
    pages = {
        item.get("id"): resolve(path, item.get("href", ""))
        for item in book.iterfind("manifest/item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    order = (entry.get("idref") for entry in book.iterfind("spine/itemref"))
    chapters = dict.fromkeys(pages[page] for page in order if page in pages)
    # Fonts are often encrypted even in a book that anyone may read.
    if _encrypted(archive) & chapters.keys():
        raise Unreadable("The e-book is copy-protected (DRM). Add a copy without protection.")
    blocks: list[Block] = []
    hidden: list[str] = []
    for chapter in chapters:
        if chapter in archive:
            blocks += all_blocks(tidy(decode(archive.read(chapter))), hidden)
    is_whole = all(chapter in archive for chapter in chapters)
    warning = "" if is_whole else "Some chapters are missing from the file. Download it again."
    return Parsed(to_sections(blocks), book.findtext("metadata//title", ""), warning, tuple(hidden))


def _encrypted(archive: Archive) -> set[str]:
    if _ENCRYPTION not in archive:
        return set()
    references = archive.xml(_ENCRYPTION).iter("CipherReference")
    return {resolve("", reference.get("URI", "")) for reference in references}
