import pytest

from ragchat.inference.tokens import cut_to_tokens, estimate_tokens

ENGLISH = (
    "Hi, I was wondering whether you could tell me how many days of holiday new employees get, "
    "and who I should ask if I want to take some of them in my first month. Thanks!"
)
GERMAN = (
    "Die Mitarbeiterinnen und Mitarbeiter erhalten jährlich dreißig Urlaubstage, die spätestens "
    "bis zum Ende des ersten Quartals des Folgejahres genommen werden müssen."
)
# Counted with SmolLM2's tokenizer, whose small vocabulary needs more tokens than most.
REAL_COUNTS = {
    ENGLISH: 39,
    GERMAN: 61,
    "Новые сотрудники получают отпуск.": 26,
    "新员工每年有二十五天假期。": 24,
    "🎉🦩🇩🇪": 12,
    "4012 7781 2024-03-10": 20,
    "rows = [f(x[i]) for i in range(10)]": 17,
}


@pytest.mark.parametrize(("text", "real"), REAL_COUNTS.items(), ids=lambda value: str(value)[:8])
def test_the_estimate_errs_high(text, real):
    assert estimate_tokens(text) >= real


def test_little_is_wasted_on_english():
    assert estimate_tokens(ENGLISH) <= REAL_COUNTS[ENGLISH] * 4 / 3


def test_a_cut_is_a_prefix_that_fits_and_nearly_fills_the_limit():
    text = "\n".join(REAL_COUNTS) + "\ud800"
    for limit in range(estimate_tokens(text)):
        cut = cut_to_tokens(text, limit)
        assert text.startswith(cut)
        assert limit - 4 < estimate_tokens(cut) <= limit


def test_text_that_fits_is_not_cut():
    assert cut_to_tokens(ENGLISH, estimate_tokens(ENGLISH)) == ENGLISH


def test_nothing_fits_a_negative_limit():
    assert cut_to_tokens(ENGLISH, -1) == ""
