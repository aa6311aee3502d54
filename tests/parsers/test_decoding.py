import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.parsers.decoding import decode
from knowledge.parsers.types import Unreadable
from ragchat.base.text import clean_text
from tests.sample_files import make_pdf

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café €5", "cp1252"),
        ("“Hello” – it’s 20 °C", "cp1252"),
        ("Müller, José, Søren, François, Muñoz", "cp1252"),
        ("Biuro jest zamknięte w piątek.", "cp1250"),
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


def test_one_accent_far_into_a_file_is_found():
    text = "plain words\n" * 20_000 + "café"
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("stray", [b"\0", b"\xff", b"\x80", b"\xe2\x82"])
def test_a_stray_byte_in_utf8_is_dropped(stray):
    assert decode("café ".encode() + stray + "€5".encode()) == "café €5"


def test_a_windows_word_pasted_into_utf8_keeps_its_accent():
    assert decode("Größe – ".encode() + "café".encode("cp1252")) == "Größe – café"


def test_binary_junk_is_refused():
    with pytest.raises(Unreadable, match="not text"):
        decode(random.Random(0).randbytes(2000))


def test_a_pdf_is_not_taken_for_text():
    with pytest.raises(Unreadable, match="is a PDF"):
        decode(make_pdf(["Hello"]))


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
        text = decode(data)
    except Unreadable:
        return
    assert text == clean_text(text)
