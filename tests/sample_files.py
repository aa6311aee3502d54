"""Sample files for tests."""

import io
import textwrap
import zipfile
from pathlib import Path

from fpdf import FPDF
from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageFont

# Other people's documents, kept beside the checkout because they have their own licences.
SHARED = Path(__file__).resolve().parents[2] / "shared"


def make_pdf(pages: list[str]) -> bytes:
    """A PDF with each text, in Windows-1252 characters, on its own page."""
    pdf = FPDF()
    pdf.core_fonts_encoding = "cp1252"
    pdf.set_font("Helvetica", size=11)
    for text in pages:
        pdf.add_page()
        pdf.multi_cell(0, 6, text, align="L")
    return bytes(pdf.output())


def make_locked_pdf() -> bytes:
    pdf = FPDF()
    pdf.add_page()
    pdf.set_encryption(owner_password="owner", user_password="reader")
    return bytes(pdf.output())


def saved(book: Workbook) -> bytes:
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def make_workbook(shown: str, hidden: str) -> bytes:
    """With one sheet that is shown, and one called Payroll that is not."""
    book = Workbook()
    book.active["A1"] = shown
    book.create_sheet("Payroll")["A1"] = hidden
    book["Payroll"].sheet_state = "hidden"
    return saved(book)


def make_zip(members: dict[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def make_office(media_type: str, main: str, **parts: str) -> bytes:
    """Every part can refer to every other, by its name. A digit ending a name is not its kind."""
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def links(targets: dict[str, str]) -> str:
        entries = (
            f'<Relationship Id="{name}" Type="{schemas}/{kind}" Target="/{name}.xml"/>'
            for name, kind in targets.items()
        )
        return f"<Relationships>{''.join(entries)}</Relationships>"

    members: dict[str, str | bytes] = {
        "[Content_Types].xml": f'<Types><Override ContentType="{media_type}.main+xml"/></Types>',
        "_rels/.rels": links({"main": "officeDocument"}),
    }
    for name, xml in {"main": main, **parts}.items():
        members[f"{name}.xml"] = f'<root xmlns="urn:office" xmlns:r="{schemas}">{xml}</root>'
        members[f"_rels/{name}.xml.rels"] = links({part: part.rstrip("12") for part in parts})
    return make_zip(members)


def make_docx(body: str, **parts: str) -> bytes:
    return make_office("wordprocessingml.document", f"<body>{body}</body>", **parts)


def make_open_document(kind: str, body: str, styles: str = "") -> bytes:
    content = f"<document-content>{styles}<body><{kind}>{body}</{kind}></body></document-content>"
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return make_zip({"mimetype": media_type, "content.xml": content})


def make_picture(text):
    picture = Image.new("L", (1400, 1000), "white")
    lines, font = textwrap.fill(text, 60), ImageFont.load_default(40)
    ImageDraw.Draw(picture).multiline_text((100, 100), lines, font=font, spacing=16)
    return picture


def make_scan(pages):
    document = FPDF()
    for text in pages:
        document.add_page()
        document.image(make_picture(text), x=0, y=0, w=140)
    return bytes(document.output())
