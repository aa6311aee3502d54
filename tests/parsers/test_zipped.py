from email.message import EmailMessage

import pytest

from knowledge.parsers import as_text, parse, zipped
from knowledge.parsers.archive import Archive
from knowledge.parsers.types import Unreadable
from tests.sample_files import make_workbook, make_zip


def read(members):
    return parse("a.zip", make_zip(members))


def test_each_file_is_read_under_its_name():
    parsed = read({"b/é.md": "# Leave\nAsk", "a.txt": "Hello", "__MACOSX/._a.txt": "x"})
    assert as_text(parsed) == "# a.txt\n\nHello\n\n# b/é.md > Leave\n\nAsk"
    assert (parsed.warning, parsed.hidden) == ("", ())


@pytest.mark.parametrize("name", ["b.exe", "b.docx", "b.zip"])
def test_a_file_that_is_not_read_is_named_and_may_hide_anything(name):
    parsed = read({"a.txt": "Hello", name: make_zip({"c.txt": "Inner"})})
    assert f"{name} was not read" in parsed.warning
    assert parsed.hidden and "Inner" not in as_text(parsed)


def test_what_its_files_hide_is_left_out_and_named():
    parsed = read({"a.xlsx": make_workbook("Seen", "Secret"), ".old/b.txt": "Secret"})
    assert "Secret" not in as_text(parsed)
    assert parsed.hidden == ("hidden files", "the hidden sheet “Payroll” in a.xlsx")


def test_a_zip_with_nothing_to_read_says_why():
    with pytest.raises(Unreadable, match=r"a\.exe was not read.*not supported"):
        read({"a.exe": "x"})


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_FILES", "more than 1 files"), ("MAX_UNPACKED_BYTES", "unpacked")]
)
def test_a_zip_past_a_limit_is_refused_before_it_is_unpacked(monkeypatch, limit, cause):
    monkeypatch.setattr(zipped, limit, 1)
    monkeypatch.delattr(Archive, "unpack")
    with pytest.raises(Unreadable, match=cause):
        read({"a.txt": "x", "b.txt": "y"})


def test_zips_and_emails_inside_one_another_end():
    data = make_zip({"a.txt": "Deepest"})
    for _ in range(3):
        message = EmailMessage()
        message["Subject"] = "Again"
        message.add_attachment(data, "application", "zip", filename="a.zip")
        data = make_zip({"a.eml": message.as_bytes()})
    parsed = parse("a.zip", data)
    assert "inside one another" in parsed.warning and "Deepest" not in as_text(parsed)
