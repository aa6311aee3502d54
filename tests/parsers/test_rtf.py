import pytest

from knowledge.parsers import as_text, parse


def test_the_title_is_in_the_code_page_of_the_document():
    data = rb"{\rtf1\ansicpg1251{\fonttbl{\f0\fcharset0 A;}}{\info{\title \'c4\'e0}}x}"
    assert parse("a.rtf", data).title == "Да"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"caf\'e9 \u8364? \u-10179?\u-8704?", "café € 😀"),
        (r"{\fonttbl{\f1\fcharset204 Arial;}}\f1\'c4\'e0", "Да"),
        (r"{\deleted old}new{\*\unknown x}{\pict\bin2 }}}", "new"),
        (r"\outlinelevel0 Leave\par\pard Ask{\footnote Ann}", "# Leave\n\nAsk[1]\n\n[1] Ann"),
        (r"\intbl A\cell B\cell\row x\cell 1\cell\row\pard End", "A: x; B: 1\n\nEnd"),
        (r'{\field{\*\fldinst HYPERLINK "http://x.test"}{\fldrslt menu}}', "menu (http://x.test)"),
    ],
)
def test_markup_is_reduced_to_text(source, text):
    assert as_text(parse("a.rtf", rf"{{\rtf1\ansi {source}}}".encode())) == text
