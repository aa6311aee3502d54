"""PDF."""

import pypdfium2

from knowledge.parsers.types import Parsed, Section, Unreadable


def parse(data: bytes) -> Parsed:
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            texts = [page.get_textpage().get_text_range() for page in pdf]
    except pypdfium2.PdfiumError as error:
        raise Unreadable("The PDF is damaged or needs a password. Export it again.") from error
    return Parsed(tuple(Section(text, page=page) for page, text in enumerate(texts, 1)))
