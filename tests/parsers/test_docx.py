import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Section
from tests.sample_files import make_docx


def run(text):
    return f"<r><t>{text}</t></r>"


def paragraph(text, settings=""):
    return f"<p><pPr>{settings}</pPr>{run(text)}</p>"


def cell(text, settings=""):
    return f"<tc><tcPr>{settings}</tcPr>{paragraph(text)}</tc>"


def read(body, **parts):
    return as_text(parse("a.docx", make_docx(body, **parts)))


BOX = f"<txbxContent>{paragraph('Box')}</txbxContent>"
LINK = (
    '<r><fldChar fldCharType="begin"/><instrText>HYPERLINK "https://x.test"</instrText>'
    '<fldChar fldCharType="separate"/><t>menu</t><fldChar fldCharType="end"/></r>'
)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"<del>{run('old')}</del><moveFrom>{run('x')}</moveFrom><ins>{run('new')}</ins>", "new"),
        (
            f"<AlternateContent><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></AlternateContent>",
            "Box",
        ),
        (f"<sdt><sdtContent>{run('Ann')}</sdtContent></sdt>", "Ann"),
        (f"{run('Seen')}<r><rPr><vanish/></rPr><t>hidden</t></r>", "Seen"),
        (f'{run("10")}<r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>', "10^2"),
        (LINK, "menu (https://x.test)"),
    ],
)
def test_a_paragraph_reads_as_it_is_shown(content, text):
    assert read(f"<p>{content}</p>") == text


def test_headings_are_found_in_any_language():
    styles = '<style styleId="Titre1"><name val="heading 1"/></style>'
    data = make_docx(
        paragraph("Congés", '<pStyle val="Titre1"/>') + paragraph("Oui."), styles=styles
    )
    assert parse("a.docx", data).sections == (Section("Oui.", "Congés"),)


def test_a_footnote_follows_its_paragraph_and_a_footer_comes_once():
    body = f'<p>{run("Ask")}<r><footnoteReference id="7"/></r></p>{paragraph("End")}'
    notes, footer = f'<footnote id="7">{paragraph("Maria")}</footnote>', paragraph("Acme")
    text = read(body, footnotes=notes, footer1=footer, footer2=footer)
    assert text == "Ask[1]\n\n[1] Maria\n\nEnd\n\nAcme"


def test_clauses_get_their_numbers():
    numbering = (
        '<abstractNum abstractNumId="0"><lvl ilvl="0"><lvlText val="%1."/></lvl>'
        '<lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum>'
        '<num numId="1"><abstractNumId val="0"/></num>'
    )
    body = "".join(
        paragraph("x", f'<numPr><ilvl val="{n}"/><numId val="1"/></numPr>') for n in "01101"
    )
    assert read(body, numbering=numbering) == "1. x\n1(a) x\n1(b) x\n2. x\n2(a) x"


def test_a_merged_cell_belongs_to_every_row_that_it_covers():
    rows = [
        cell("Team") + cell("Name"),
        cell("Legal", '<vMerge val="restart"/>') + cell("Ann"),
        cell("", "<vMerge/>") + cell("Bob"),
    ]
    table = f"<tbl><tr>{'</tr><tr>'.join(rows)}</tr></tbl>"
    assert read(table) == "Team: Legal; Name: Ann\nTeam: Legal; Name: Bob"


def test_the_first_line_of_a_form_is_not_a_header():
    pairs = {"Name": "Ann", "Team": "Legal", "Room": "12"}
    rows = "".join(f"<tr>{cell(label)}{cell(value)}</tr>" for label, value in pairs.items())
    assert read(f"<tbl>{rows}</tbl>") == "Name: Ann\nTeam: Legal\nRoom: 12"
