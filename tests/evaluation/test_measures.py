import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.evaluation.measures import estimate, ndcg, recall

documents = st.sampled_from("abcdefghij")


@pytest.mark.parametrize(
    ("ranking", "gold", "expected_ndcg", "expected_recall"),
    [
        ("abc", "a", 1, 1),
        ("bac", "a", 0.6309, 1),
        ("bbbbbba", "a", 0.6309, 1),
        ("axb", "ab", 0.9197, 1),
        ("aaa", "ab", 0.6131, 0.5),
        ("bcdefa", "a", 0, 0),
        ("abcde", "abcdefghij", 1, 0.5),
        ("", "a", 0, 0),
    ],
)
def test_known_rankings(ranking, gold, expected_ndcg, expected_recall):
    assert ndcg(list(ranking), set(gold), 5) == pytest.approx(expected_ndcg, abs=1e-4)
    assert recall(list(ranking), set(gold), 5) == expected_recall


@given(st.lists(documents), st.sets(documents, min_size=1))
def test_putting_gold_first_never_lowers_a_score(ranking, gold):
    for measure in (ndcg, recall):
        assert 0 <= measure(ranking, gold, 5) <= measure([min(gold), *ranking], gold, 5) <= 1


@given(st.lists(st.tuples(documents, st.floats(0, 1)), min_size=1))
def test_an_interval_holds_its_mean_and_is_the_same_every_time(values):
    figure = estimate(values)
    assert 0 <= figure["low"] <= figure["value"] <= figure["high"] <= 1
    assert figure == estimate(values)


def test_an_interval_agrees_with_the_textbook():
    figure = estimate((str(n), n % 2) for n in range(400))
    expected = {"value": 0.5, "low": 0.451, "high": 0.549, "count": 400}
    assert figure == pytest.approx(expected, abs=0.006)


def test_turns_that_go_wrong_together_widen_the_interval():
    assert estimate((str(n % 10), n % 2) for n in range(400))["low"] < 0.3
