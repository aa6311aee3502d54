import random

import pytest

from knowledge.parsers import EXTENSIONS, archive, as_text, parse
from knowledge.parsers.types import Unreadable
from tests.sample_files import make_docx, make_open_document, make_zip

WORD = make_docx("<p><r><t>A: x; B: 1</t></r></p>")


@pytest.mark.parametrize(
    ("filename", "data"),
    [
        ("a.xls", b"<table><tr><td>A<td>B<tr><td>x<td>1</table>"),
        ("a.xls", "A\tB\nx\t1".encode("utf-16")),
        ("a.docx", rb"{\rtf1 A: x; B: 1}"),
        ("a.csv", b'[{"A": "x", "B": 1}]'),
        pytest.param("a.txt", WORD, id="docx"),
    ],
)
def test_content_counts_for_more_than_the_name(filename, data):
    assert as_text(parse(filename, data)) == "A: x; B: 1"


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_junk_is_refused_in_plain_words(extension):
    with pytest.raises(Unreadable, match=r"damaged|not text"):
        parse(f"a{extension}", random.Random(0).randbytes(2000))


@pytest.mark.parametrize("data", [WORD[:-40], make_docx("<p>"), rb"{\rtf1 cut"], ids=len)
def test_a_cut_off_file_is_called_damaged(data):
    with pytest.raises(Unreadable, match="damaged"):
        parse("a.docx", data)


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_MEMBERS", "parts"), ("MAX_UNPACKED_BYTES", "unpacked")]
)
def test_an_archive_past_a_limit_is_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(archive, limit, 2)
    with pytest.raises(Unreadable, match=cause):
        parse("a.docx", WORD)


def test_xml_entities_are_refused():
    xml = '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'
    with pytest.raises(Unreadable, match="entities"):
        parse("a.odt", make_zip({"mimetype": "opendocument.text", "content.xml": xml}))


def test_a_cell_repeated_without_end_is_refused():
    cell = '<table-cell number-columns-repeated="16384"><p>x</p></table-cell>'
    sheet = f'<table><table-row number-rows-repeated="1000000">{cell}</table-row></table>'
    with pytest.raises(Unreadable, match="too many cells"):
        parse("a.ods", make_open_document("spreadsheet", sheet))
