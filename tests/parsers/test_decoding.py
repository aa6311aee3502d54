import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.parsers import as_text, parse
from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.types import Unreadable
from ragchat.base.text import clean_text
from tests.sample_files import make_pdf

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Artikel;Preis\nTee;2,50 €\nKaffee;3,10 €", "cp1252"),
        ("“Hello” – it’s 20 °C", "cp1252"),
        ("Name;Ort\nMüller;Köln\nJosé;Málaga", "cp1252"),
        ("Proszę złożyć wniosek urlopowy do środy.", "cp1250"),
        ("Το γραφείο είναι κλειστό την Παρασκευή.", "cp1253"),
        ("Çalışma saatleri değişti", "cp1254"),
        ("Le café est fermé à midi.", "mac_roman"),
        ("Офис закрыт в пятницу.", "cp1251"),
        ("Офис закрыт в пятницу.", "koi8_r"),
        ("המשרד סגור ביום שישי", "cp1255"),
        ("辦公室星期五不開放。", "big5"),
        ("办公室星期五不开放。", "gbk"),
        ("会議室は三階にあります。", "shift_jis"),
        ("사무실은 금요일에 닫습니다.", "euc_kr"),
        ("café €5", "utf-16-le"),
        ("Офис закрыт", "utf-16-be"),
        ("办公室星期五不开放。\n一切正常。", "utf-16-le"),
    ],
)
def test_short_unmarked_text_is_recognised(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_into_a_file_is_found(encoding):
    text = "plain words\n" * 100_000 + "café"
    assert decode(text.encode(encoding)) == text


def test_a_stray_nul_in_utf8_is_dropped():
    assert tidy(decode("café \0€5".encode())) == "café €5"


@pytest.mark.parametrize(
    ("text", "actual", "charset"),
    [
        ("Да", "koi8-r", "KOI8-R"),
        ("“é”", "cp1252", "iso-8859-1"),
        ("①", "cp932", "shift_jis"),
        ("café", "utf-8", "iso-8859-1"),
        ("Офис закрыт в пятницу.", "cp1251", "us-ascii"),
        ("Офис закрыт в пятницу.", "cp1251", "unknown-8bit"),
    ],
)
def test_a_charset_is_read_as_mailers_mean_it(text, actual, charset):
    assert decode(text.encode(actual), charset) == text


@pytest.mark.parametrize("charset", ["", "iso-8859-1"])
def test_binary_junk_is_refused(charset):
    with pytest.raises(Unreadable, match="not text"):
        decode(random.Random(0).randbytes(2000), charset)


def test_a_pdf_is_not_taken_for_text():
    data = make_pdf(["Hello"])
    assert as_text(parse("a.txt", data)) == "Hello"
    with pytest.raises(Unreadable, match="not text"):
        decode(data)


@quick
@given(
    st.text("abc XYZ.\né€Жя語の😀"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_text_comes_back_unchanged(text, encoding):
    assert decode(text.encode(encoding)) == text


@quick
@given(st.binary())
def test_any_bytes_give_clean_text_or_a_refusal(data):
    try:
        text = tidy(decode(data))
    except Unreadable:
        return
    assert text == clean_text(text)
