import io
from email.message import EmailMessage

import pytest
from PIL import Image

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Section
from tests.parsers.compound_files import make_compound, outlook_item


def email(text, charset="utf-8"):
    message = EmailMessage()
    message["Subject"] = "Café plans"
    message.set_content(text, charset=charset)
    return message


def test_one_version_of_the_body_is_read():
    message = email("Plain")
    message.add_alternative("<p>Rich</p>", subtype="html")
    parsed = parse("a.eml", bytes(message))
    assert parsed.title == "Café plans"
    assert parsed.sections == (Section("Subject: Café plans"), Section("Rich"))


def test_the_declared_charset_is_used():
    assert parse("a.eml", bytes(email("会議", "iso-2022-jp"))).sections[1].text == "会議"


def test_an_attachment_is_read_in_its_declared_charset():
    message = email("See this.")
    message.add_attachment("£5", charset="iso-8859-1", filename="a.txt")
    assert parse("a.eml", bytes(message)).sections[-1] == Section("£5", "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_message_that_an_editor_saved_again_is_read(encoding):
    data = "Subject: Café\n\nAt noon.".encode(encoding)
    assert parse("a.eml", data).sections == (Section("Subject: Café"), Section("At noon."))


def test_attachments_are_read_or_named_in_a_warning():
    message = email("See these.")
    message.add_attachment(b"A,B\nx,1", "application", "octet-stream", filename="é.csv")
    message.add_attachment(b"junk", "application", "pdf", filename="bad.pdf")
    parsed = parse("a.eml", bytes(message))
    assert parsed.sections[-1] == Section("A: x; B: 1", "é.csv")
    assert "bad.pdf was not read" in parsed.warning


def test_forwarded_messages_are_read_to_a_limited_depth():
    message = email("Level 4")
    for level in (3, 2, 1, 0):
        inner, message = message, email(f"Level {level}")
        message.add_attachment(inner)
    parsed = parse("a.eml", bytes(message))
    assert as_text(parsed).endswith("Level 3")
    assert "inside one another" in parsed.warning


def picture(*size):
    file = io.BytesIO()
    Image.new("1", size, 1).save(file, "PNG")
    return file.getvalue()


def inline_in_eml(name, data):
    message = email("See below.")
    message.add_related(data, "image", name[2:], filename=name, disposition="inline", cid="<a>")
    return parse("a.eml", bytes(message))


def inline_in_msg(name, data):
    attached = outlook_item({0x3707: name, 0x3701: data, 0x370E: f"image/{name[2:]}", 0x3712: "a"})
    item = outlook_item({0x1000: "See below."}, 32, **{"__attach_version1.0_#00000000": attached})
    return parse("a.msg", make_compound(item))


@pytest.mark.parametrize("read", [inline_in_eml, inline_in_msg])
def test_a_picture_in_the_body_is_an_attachment_unless_it_is_as_small_as_a_logo(read, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that there is no Tesseract
    assert "a.png was not read" in read("a.png", picture(1240, 1754)).warning
    assert "a.heic was not read" in read("a.heic", bytes(52_000)).warning
    assert read("a.png", picture(600, 200)).warning == read("a.svg", b"<svg/>").warning == ""
