import csv
import io
import zipfile
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.transfer.leaving.blocks import read_blocks
from conversations.transfer.leaving.mail import html_of
from conversations.transfer.leaving.plain import text_of
from conversations.transfer.leaving.tables import as_cell
from conversations.transfer.leaving.word import word_file
from knowledge.models import Collection, Document
from knowledge.parsers import as_text, parse
from tests.scripted_model import Reply
from tests.support.clients import expect

EMAIL = """## Your refund

Dear **Ana**,
refunds take 5 to 7 business days [1].

| Item | Change | From |
|---|--:|---|
| =Café<br>*table* | -5 [1] | [1] |

3. See [the portal](https://a.example/?a&b)
   - with `List<String>`"""
PIECES = [
    *"#>-*`|[]()<&$\\^_{} \n\taש\x01\ufffe",
    *["1. ", "- ", "\n\n", "```", "|a|\n|-|\n", "<br>", "[1]", "<b>", "[a](http://b/&)", "---"],
    *[r"\(\frac{a}{<}\)", r"$\sqrt[3]{x_1^2}$", r"$$\begin{cases}\hat a&\text{\&}\end{cases}$$"],
]


@pytest.fixture
def answered(asker, model, shop):
    def ask(text):
        chat = asker.start(title="Refund / Ana")
        model.script(Reply([text]))
        answer = asker.ask(chat, "How long do refunds take?")
        return f"conversations/{chat}/turns/{answer['id']}/"

    return ask


def blocks(markdown):
    return read_blocks(markdown, [1], "[{}]".format)


def part(file, name="word/document.xml"):
    return zipfile.ZipFile(io.BytesIO(file)).read(name).decode()


def test_a_copy_is_formatted_and_plain_and_names_its_sources(asker, answered):
    copied = expect(asker.get(answered(EMAIL) + "copy/"))
    assert copied["text"] == (
        "Your refund\n\nDear Ana,\nrefunds take 5 to 7 business days [1].\n\n"
        "Item: =Café\n      table\nChange: -5 [1]\nFrom: [1]\n\n"
        "3. See the portal (https://a.example/?a&b)\n"
        "   • with List<String>\n\n"
        "Sources\n\n1. refunds.txt\n\nNot found in the sources: See the portal"
    )
    for piece in (
        "<h2>Your refund</h2>",
        "<strong>Ana</strong>,<br>",
        '<td align="right" valign="top">-5 [1]</td>',
        '<ol start="3"><li>See <a href="https://a.example/?a&amp;b">the portal</a>',
        "<code>List&lt;String&gt;</code>",
        "<li>refunds.txt</li>",
    ):
        assert piece in copied["html"]


def test_a_word_file_has_words_own_structure(asker, answered):
    response = asker.get(answered(EMAIL) + "docx/")
    assert response.headers["Content-Disposition"] == 'attachment; filename="refund-ana.docx"'
    read = as_text(parse("a.docx", response.content))
    for piece in ("# Your refund", "Change: -5 [1]", "3. See the portal", "1. refunds.txt"):
        assert piece in read
    assert "https://a.example/?a&amp;b" in part(response.content, "word/_rels/document.xml.rels")


def test_a_table_is_csv_without_its_citations(asker, answered):
    address = answered(f"> |a|\n> |-|\n\n{EMAIL}") + "csv/"
    response = asker.get(address, params={"table": 2})
    assert response.headers["Content-Disposition"].endswith('"refund-ana-table-2.csv"')
    assert response.content.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(response.content.decode("utf-8-sig")))) == [
        ["Item", "Change", "From"],
        ["'=Café\ntable", "-5", "refunds.txt"],
    ]
    assert "no table 3" in expect(asker.get(address, params={"table": 3}), 404)["detail"]
    expect(asker.get(address, params={"table": 0}), 400)


def test_sources_are_numbered_in_the_order_of_their_use(asker, model, add_documents):
    add_documents({"a.txt": "Refunds take a week.", "b.txt": "Refunds go to the card."})
    chat = asker.start()
    model.script(Reply(["Yes [2]. No [1, 2]."]))
    answer = asker.ask(chat, "How do refunds work?")
    first, second = (source["filename"] for source in answer["sources"])
    copied = expect(asker.get(f"conversations/{chat}/turns/{answer['id']}/copy/"))
    assert copied["text"] == f"Yes [1]. No [2][1].\n\nSources\n\n1. {second}\n2. {first}"


def test_a_doubt_leaves_with_its_answer(asker, answered):
    copied = expect(asker.get(answered("Refunds take **45** business days [1].") + "copy/"))
    assert copied["text"].startswith("Refunds take 45 business days [1].\n")
    assert copied["text"].endswith("Not found in the sources: Refunds take 45 business days.")


def test_an_outdated_answer_says_so(asker, answered, add_documents):
    address = answered(EMAIL)
    add_documents({"refunds.txt": "Refunds take a month."})
    assert expect(asker.get(address + "copy/"))["text"].startswith("Out of date")
    assert "Out of date" in part(asker.get(address + "docx/").content)
    assert "out-of-date.csv" in asker.get(address + "csv/").headers["Content-Disposition"]


def test_a_withheld_answer_says_only_that(asker, answered):
    address = answered(EMAIL)
    Document.objects.update(collection=Collection.objects.create(name="HR", restricted=True))
    for said in (
        asker.get(address + "copy/").text,
        part(asker.get(address + "docx/").content),
        expect(asker.get(address + "csv/"), 403)["detail"],
    ):
        assert "is withheld" in said and "refund" not in said


def test_nobody_else_takes_an_answer(answered, staff):
    address = answered(EMAIL)
    assert {staff.get(address + way).status_code for way in ("copy/", "docx/", "csv/")} == {404}


@pytest.mark.parametrize(
    "cell",
    [
        "=1+1",
        "@SUM(A1)",
        "-2+3",
        "- a",
        "+44 20 7946",
        "+44",
        "007",
        "4111111111111111",
        "12E3",
        "5-7",
    ],
)
def test_a_cell_that_a_spreadsheet_would_change_is_marked_as_text(cell):
    assert as_cell(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-5", "-1,200.50", "-$5", "+2.5%", "0", "0.5", "2026-03-01", "-"])
def test_a_number_stays_a_number(cell):
    assert as_cell(cell) == cell


def test_a_typeset_minus_is_a_minus_and_no_formula_follows_a_semicolon():
    assert [as_cell("−5"), as_cell("a;=1+1")] == ["-5", "a;'=1+1"]


def test_a_narrow_table_is_plain_text_in_columns():
    table = "| Item | Cost |\n|-|-:|\n| 東京 | 5 |\n| **Green tea** | 120 |"
    assert text_of(blocks(table)) == "Item       Cost\n東京          5\nGreen tea   120"


def test_a_formula_leaves_as_a_line_of_text():
    formula = blocks(r"\[x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}\]")
    assert text_of(formula) == "x = (−b ± √(b² − 4ac))/(2a)"
    assert "√(b² − 4ac)" in part(word_file(formula))


def test_a_link_over_many_lines_gives_its_address_once():
    link = blocks("[" + "a\n$x$ " * 50 + "](https://a.example/)")
    assert html_of(link).count("a.example") == text_of(link).count("a.example") == 1


def test_right_to_left_text_keeps_its_direction():
    mixed = blocks("שלום ACME Ltd.")
    assert html_of(mixed).startswith('<p dir="rtl">')
    body = ElementTree.fromstring(part(word_file(mixed)))
    runs = [(run[1].text, run.find(".//{*}rtl") is not None) for run in body.findall(".//{*}r")]
    assert runs == [("שלום ", True), ("ACME Ltd", False), (".", True)]
    assert body.find(".//{*}bidi") is not None


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_answer_leaves_well_formed_and_whole(markdown):
    read = blocks(markdown)
    file = word_file(read)
    for name in zipfile.ZipFile(io.BytesIO(file)).namelist():
        ElementTree.fromstring(part(file, name))
    html = html_of(read)
    assert "<b>" not in html
    assert html.count("ש") == part(file).count("ש") <= text_of(read).count("ש")


def test_two_passages_of_one_place_are_cited_once(asker, model, capable):
    text = "\n\n".join(
        f"Clause {n}: the roofer will " + "lay tile and batten with care, " * 30 for n in range(4)
    )
    asker.attach(conversation := asker.start(), "quote.txt", text)
    model.script(Reply(["They will tile it [1][2]. With care [1, 2]."]))
    answer = asker.ask(conversation, "What will the roofer do?")["id"]
    copied = expect(asker.get(f"conversations/{conversation}/turns/{answer}/copy/"))
    assert copied["text"].startswith("They will tile it [1]. With care [1].")
