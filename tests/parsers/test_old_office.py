import sys

import pytest
from compressed_rtf import compress

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Unreadable
from tests.parsers.compound_files import make_compound, make_doc, outlook_item

SUBJECT, TEXT, RTF, HTML, NAME, FILENAME, CONTENT = (
    0x37,
    0x1000,
    0x1009,
    0x1013,
    0x3001,
    0x3707,
    0x3701,
)


def read_doc(*runs):
    pytest.importorskip("office_oxide")
    return parse("a.doc", make_doc(*runs))


def read_msg(fields, **folders):
    return parse("a.msg", make_compound(outlook_item(fields, 32, **folders)))


@pytest.mark.parametrize("sign", [(b"m", b"\x4f\x4a\1\0"), (b"(", b"\x09\x6a\1\0\x6d\xf0")])
def test_a_sign_in_an_old_word_file_is_read_as_it_is_shown(sign):
    parsed = read_doc((b"Caf\xe9 \xff 50 ", b""), sign, (b"g.", b""))
    assert as_text(parsed) == "Café ÿ 50 μg."


@pytest.mark.parametrize("hiding", [b"\x3c\x08\x01", b"\x3c\x08\x81", b"\x30\x4a\1\0"])
def test_hidden_text_in_an_old_word_file_is_left_out(hiding):
    assert as_text(read_doc((b"Seen.", b""), (b"Secret", hiding))) == "Seen."


def test_an_old_word_file_is_never_said_to_hide_nothing():
    assert read_doc((b"Seen.", b"")).hidden


def test_a_locked_old_word_file_is_refused():
    with pytest.raises(Unreadable, match="password"):
        parse("a.doc", make_doc((b"x", b""), flags=0x100))


def test_without_its_library_an_old_file_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "office_oxide", None)
    with pytest.raises(Unreadable, match=r"office-oxide.*\.docx"):
        parse("a.doc", make_doc((b"x", b"")))


def test_a_web_page_that_is_called_doc_is_read():
    assert as_text(parse("a.doc", b"<html><p>Hello</p></html>")) == "Hello"


@pytest.mark.parametrize(
    "body",
    [
        {TEXT: "Café"},
        {HTML: "<p>Café</p>".encode(), TEXT: "other"},
        {RTF: compress(rb"{\rtf1 Caf\'e9}")},
    ],
)
def test_each_kind_of_outlook_body_is_read(body):
    parsed = read_msg({SUBJECT: "Отчёт"} | body)
    assert (parsed.title, parsed.sections[-1].text) == ("Отчёт", "Café")


def test_an_outlook_message_gives_its_attachments_but_not_its_bcc():
    inner = {"__substg1.0_3701000D": outlook_item({SUBJECT: "Old", TEXT: "Earlier"}, 24)}
    folders = {
        "__recip_version1.0_#00000000": outlook_item({NAME: "Ann", 0x0C15: 1}),
        "__recip_version1.0_#00000001": outlook_item({NAME: "Secret", 0x0C15: 3}),
        "__attach_version1.0_#00000000": outlook_item({FILENAME: "é.txt", CONTENT: b"Menu"}),
        "__attach_version1.0_#00000001": outlook_item({FILENAME: "a.exe", CONTENT: b"MZ"}),
        "__attach_version1.0_#00000002": outlook_item({NAME: "Old", 0x3705: 5}, **inner),
    }
    parsed = read_msg({TEXT: "Hi"}, **folders)
    assert as_text(parsed) == "To: Ann\n\nHi\n\n# é.txt\n\nMenu\n\n# Old\n\nSubject: Old\n\nEarlier"
    assert parsed.hidden == ("hidden recipients (Bcc)",)
    assert "a.exe was not read" in parsed.warning


def test_an_outlook_contact_says_that_its_fields_were_not_read():
    assert "not an email" in read_msg({SUBJECT: "Ann", 0x1A: "IPM.Contact"}).warning
