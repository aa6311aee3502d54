"""Sample files for tests."""

from pathlib import Path

from fpdf import FPDF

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
