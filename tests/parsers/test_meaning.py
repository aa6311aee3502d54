"""Formatting and layout that change what a text says."""

import base64

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from knowledge.parsers import as_text, parse
from knowledge.parsers.office.numerals import spell
from tests.sample_files import make_docx, make_office, make_open_document, saved


def word(*runs, **parts):
    body = "".join(f"<r><rPr>{setting}</rPr><t>{text}</t></r>" for setting, text in runs)
    return "a.docx", make_docx(f"<p>{body}</p>", **parts)


def slide(setting, text):
    shape = f"<sp><p><r>{setting}<t>{text}</t></r></p></sp>"
    main, page = (
        '<sldIdLst><sldId r:id="slide"/></sldIdLst>',
        f"<cSld><spTree>{shape}</spTree></cSld>",
    )
    return "a.pptx", make_office("presentationml.presentation", main, slide=page)


def open_text(setting, text):
    style = f'<style family="text" name="s"><text-properties {setting}/></style>'
    return "a.odt", make_open_document("text", f'<p><span style-name="s">{text}</span></p>', style)


def cell(text, **font):
    book = Workbook()
    book.active["A1"], book.active["A1"].font = text, Font(**font)
    return "a.xlsx", saved(book)


def text(name, data):
    return "\n".join(section.text for section in parse(name, data).sections)


def styled(setting, text):
    style = f'<style styleId="s"><rPr>{setting}</rPr></style>'
    return word(('<rStyle val="s"/>', text), styles=style)


@pytest.mark.parametrize(
    "file",
    [
        ("a.docx", make_docx('<p><r><sym font="Symbol" char="F06D"/></r></p>')),
        word(('<rFonts ascii="Symbol"/>', "m")),
        styled('<rFonts ascii="Symbol"/>', "m"),
        slide('<rPr><sym typeface="Symbol"/></rPr>', "\uf06d"),
        open_text('font-name="Symbol"', "m"),
        cell("m", name="Symbol"),
        ("a.html", b'<font face="Symbol, serif">m</font>'),
        ("a.rtf", rb"{\rtf1{\fonttbl{\f0 Segoe UI Symbol;}{\f1\fcharset2 Symbol;}}\f1 m}"),
        ("a.rtf", rb'{\rtf1{\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 10}{\fldrslt}}}'),
    ],
    ids=lambda file: file[0],
)
def test_a_letter_in_the_symbol_font_is_greek(file):
    assert text(*file) == "μ"


def test_a_sign_that_is_not_known_is_marked_and_reported():
    parsed = parse(*word(('<rFonts ascii="Webdings"/>', "!")))
    assert as_text(parsed) == "⍰" and "⍰" in parsed.warning


@pytest.mark.parametrize(
    "file",
    [
        word(("<strike/>", "Pe"), ("<dstrike/>", "ts. Cats.")),
        styled("<strike/>", "Pets. Cats."),
        slide('<rPr strike="sngStrike"/>', "Pets. Cats."),
        open_text('text-line-through-style="solid"', "Pets. Cats."),
        cell("Pets. Cats.", strike=True),
        ("a.html", b"<s><p>Pets. Cats.</p></s>"),
        ("a.html", b'<p style="text-decoration: line-through">Pets. Cats.</p>'),
        ("a.md", b"~~Pets. Cats.~~"),
        ("a.md", b"<s>Pets.</s> <s>Cats.</s>"),
        ("a.rtf", rb"{\rtf1\strike Pets. Cats.}"),
    ],
    ids=lambda file: file[0],
)
def test_each_struck_sentence_is_marked(file):
    assert text(*file) == "[struck out: Pets.] [struck out: Cats.]"


@pytest.mark.parametrize(
    "file",
    [
        word(*(('<vertAlign val="superscript"/>', sign) for sign in "-3")),
        slide('<rPr baseline="30000"/>', "-3"),
        open_text('text-position="super 58%"', "-3"),
        ("a.html", b"<sup>-3</sup>"),
        ("a.md", b"<sup>-3</sup>"),
        ("a.rtf", rb"{\rtf1\super -3}"),
    ],
    ids=lambda file: file[0],
)
def test_a_raised_number_is_a_power(file):
    assert text(*file) == "^-3"


def test_an_equation_keeps_its_powers_and_brackets():
    power = "<sSup><e><d><e><t>x+a</t></e></d></e><sup><t>2</t></sup></sSup>"
    root = "<rad><deg/><e><t>z</t></e></rad>"
    assert text("a.docx", make_docx(f"<p><oMath>{power}<t>y+</t>{root}</oMath></p>")) == (
        "(x+a)^2 y+√(z)"
    )


@pytest.mark.parametrize(
    ("number", "style", "label"),
    [
        (12, "chineseCounting", "十二"),
        (105, "chineseCountingThousand", "一百零五"),
        (110, "japaneseCounting", "百十"),
        (2, "russianUpper", "Б"),
        (149, "lowerRoman", "cxlix"),
        (21, "decimalEnclosedCircle", "21"),
    ],
)
def test_a_clause_has_the_label_that_word_shows(number, style, label):
    assert spell(number, style) == label


def test_inserted_text_is_read_or_reported():
    parsed = parse("a.docx", make_docx('<altChunk r:id="a"/><altChunk r:id="b"/>', a="Hello"))
    assert "Hello" in as_text(parsed) and "another file was not read" in parsed.warning


@pytest.mark.parametrize(("settings", "shown"), [('fullCalcOnLoad="1"', "0"), ("", "0; 0")])
def test_a_placeholder_zero_is_not_a_result(settings, shown):
    main = f'<sheets><sheet name="S" r:id="worksheet"/></sheets><calcPr {settings}/>'
    row = "<row><c><v>0</v></c><c><f>A1</f><v>0</v></c></row>"
    parsed = parse("a.xlsx", make_office("spreadsheetml.sheet", main, worksheet=row))
    assert (parsed.sections[0].text, bool(parsed.warning)) == (shown, bool(settings))


def test_a_cell_keeps_its_link():
    book = Workbook()
    book.active["A1"], book.active["A1"].hyperlink = "Form", "https://x.test/form"
    assert text("a.xlsx", saved(book)) == "Form (https://x.test/form)"


def test_a_bold_row_after_a_blank_one_starts_a_table():
    book = Workbook()
    for row in (["Room", "Wing"], ["Oak", "East"], [], ["Fault", "Team"], ["Leak", "Pipes"]):
        book.active.append(row)
    for each in (*book.active[1], *book.active[4]):
        each.font = Font(bold=True)
    assert text("a.xlsx", saved(book)) == "Room: Oak; Wing: East\nFault: Leak; Team: Pipes"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Box,Weight\n,kg\nS,2", "Box: S; Weight (kg): 2"),
        ("Box,W,L,By\n,kg,cm,air\nS,2,3,Al", "Box: S; W (kg): 2; L (cm): 3; By (air): Al"),
        ("Box,Weight\nXS,n/a\nS,2", "Box: XS; Weight: n/a\nBox: S; Weight: 2"),
        (
            ",2025,,2026,\nItem,H1,H2,H1,H2\nx,1,2,3,4",
            "Item: x; 2025 H1: 1; 2025 H2: 2; 2026 H1: 3; 2026 H2: 4",
        ),
        ("A,B,,C,D\nx,1,,2,3", "A: x; B: 1; C: 2; D: 3"),
        ("A,B,,,\nx,1,,,\ny,2,,C,D\nz,3,,w,4", "A: x; B: 1\nA: y; B: 2\nA: z; B: 3\nC: w; D: 4"),
    ],
)
def test_values_stay_under_their_own_headers(source, expected):
    assert text("a.csv", source.encode()) == expected


def test_an_invitation_gives_its_own_time_and_place():
    email = (
        "Content-Type: text/calendar\n\nBEGIN:VCALENDAR\nMETHOD:CANCEL\nBEGIN:VTIMEZONE\n"
        "DTSTART:16010101T030000\nEND:VTIMEZONE\nBEGIN:VEVENT\n"
        'DTSTART;TZID="Europe/Oslo":20260310T140000\nLOCATION:Oak\\, ea\n st\nEND:VEVENT\n'
    )
    assert text("a.eml", email.encode()) == (
        "This event is cancelled.\nStarts: 2026-03-10 14:00 (Europe/Oslo)\nPlace: Oak, east"
    )


def test_an_attached_message_in_base64_is_decoded():
    email = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    assert text("a.eml", email + base64.encodebytes(b"Subject: A\n\nHi")) == "Subject: A\nHi"
