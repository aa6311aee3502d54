import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.ingestion.splitting import split_sections
from knowledge.parsers.types import Section


def count_words(text):
    return len(text.split())


def count_unevenly(text):
    """Like a real tokenizer, this can count more in a shorter text."""
    return len(text.encode()) // 4 + len(text) % 3


def split(text, max_tokens, count=count_words):
    return [passage.text for passage in split_sections([Section(text)], count, max_tokens)]


def test_a_section_that_fits_is_left_whole():
    section = Section("One.\n\nTwo.", "A > B", 3)
    assert list(split_sections([section], count_words, 2)) == [section]


def test_paragraphs_are_preferred_to_sentences():
    assert split("A b c. D e.\n\nF g. H i j k.", 9) == ["A b c. D e.", "F g. H i j k."]


def test_sentences_are_preferred_to_words():
    assert split("A b c d e. F g h i j k.", 8) == ["A b c d e.", "F g h i j k."]


def test_the_last_passage_is_not_a_scrap():
    assert min(map(count_words, split("Some more words here. " * 25 + "End.", 100))) > 20


def test_code_keeps_its_indentation():
    assert split("if a and b:\n    return a + b", 6) == ["if a and b:", "    return a + b"]


@pytest.mark.parametrize("unit", ["x", "word ", "語", "A b. ", "a\n"])
def test_the_tokenizer_sees_each_character_only_a_few_times(unit):
    text, seen = unit * 100_000, []

    def count(piece):
        seen.append(len(piece))
        return len(piece) // 4

    split(text, 200, count)
    assert sum(seen) < 5 * len(text)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["Word", "x" * 70, " ", "   ", ". ", "\n", "\n\n", "語。", "😀"])),
    st.sampled_from([len, count_words, count_unevenly]),
    st.integers(3, 40),
)
def test_passages_fit_keep_their_place_and_lose_nothing(pieces, count, max_tokens):
    text = "".join(pieces * 3)
    passages = list(split_sections([Section(text, "A", 2)], count, max_tokens))
    assert all(p.text.strip() and count(p.text) <= max_tokens for p in passages)
    assert all((p.heading, p.page) == ("A", 2) for p in passages)
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())


def test_a_long_row_repeats_its_first_field_and_the_header_of_a_cut_value():
    passages = split(f"Name: Ann; Notes: {'word ' * 30}end; Room: 4\nName: Bob; Room: 5", 20)
    assert all(text.startswith("Name: Ann; Notes: word") for text in passages[:2])
    assert sum(text.count("word") for text in passages) == 30
    assert passages[-2].endswith("Room: 4")
    assert passages[-1] == "Name: Bob; Room: 5"


def test_a_row_that_fits_is_never_cut():
    rows = [f"Id: {length}; Text: {'a ' * length}z" for length in (1, 15, 2, 3, 14, 1)]
    assert "\n".join(split("\n".join(rows), 20)).split("\n") == rows
