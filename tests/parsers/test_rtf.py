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


STYLES = (
    r"{\stylesheet{\s1\v A;}{\s2\sbasedon1 B;}{\s3\sbasedon1\v0 C;}{\*\cs4{\*\keycode x}\v D;}}"
)
HIDING = "{\\sp{\\sn fHidden}\r\n{\\sv 1}}"


def shape(settings, text):
    return rf"{{\shp{{\*\shpinst{settings}{{\shptxt\pard\plain {text}\par}}}}}}"


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (shape(HIDING, "Secret") + shape(HIDING.replace("1", "0"), "Seen"), "hidden shapes"),
        (rf"{{\shpgrp{{\*\shpinst{HIDING}{shape('', 'Secret')}}}}}Seen", "hidden shapes"),
        (STYLES + r"\s1\plain Secret\par\pard Seen", "hidden text"),
        (STYLES + r"\s2 Secret\par\s3 Seen", "hidden text"),
        (STYLES + r"\s1 Secret{\v0 Seen}", "hidden text"),
        (STYLES + r"\cs4 Secret\plain Seen", "hidden text"),
    ],
)
def test_what_a_shape_or_a_style_hides_is_left_out(source, kind):
    parsed = parse("a.rtf", rf"{{\rtf1\ansi {source}}}".encode())
    assert (as_text(parsed), parsed.hidden) == ("Seen", (kind,))
