import pytest

from conversations.evaluation.dialogue.judge import read_verdict
from conversations.evaluation.dialogue.report import comparison, report
from conversations.evaluation.dialogue.scoring import score
from conversations.evaluation.dialogue.suite import Case, Result, Run, Suite
from conversations.evaluation.dialogue.tables import as_text
from conversations.evaluation.matching import holds
from conversations.history.markdown import as_markdown
from ragchat.inference.chat_requests import Message

GOLD = Case("?", gold=("a",), must_contain=("5 days",), conversation="one")
UNANSWERABLE = Case("?", (Message("user", "?"),), kind="unanswerable", conversation="two")
VAGUE = Case("?", kind="underspecified", conversation="two", tags=("vague",))
GOOD = Result("answered", "It takes 5 days.", ranking=["a"], cited=["a"])


def gated(margin):
    outcome = "declined" if margin is None or margin < 0 else "answered"
    return Result(outcome, gate={"to_quote": margin, "to_ask_a_model": margin})


def values(figures):
    return {name: (figure["value"], figure["count"]) for name, figure in figures.items()}


@pytest.mark.parametrize(
    ("case", "result", "is_right"),
    [
        (GOLD, GOOD, True),
        (GOLD, Result("answered", "It takes 5 days.", cited=["b"]), False),
        (GOLD, Result("answered", "It takes 25 days.", cited=["a"]), False),
        (GOLD, Result("failed", "It takes 5 days.", cited=["a"]), False),
        (UNANSWERABLE, Result("declined"), True),
        (UNANSWERABLE, Result("small_talk"), False),
        (VAGUE, Result("asked_back"), True),
        (VAGUE, Result("declined"), False),
    ],
)
def test_what_is_right(case, result, is_right):
    assert score(case, result)["right"] == is_right


def test_expected_words_are_found_through_markdown():
    path = r"\\files\_shared [2] *new*"
    assert holds(as_markdown(f"Open {path} now."), path)
    assert holds("It takes **5\nDays**.", "5 days")


@pytest.mark.parametrize(("margin", "passes"), [(0, True), (-0.1, False), (None, False)])
def test_the_gate_passes_from_zero(margin, passes):
    assert score(GOLD, gated(margin))["gate_passed"] == passes
    assert score(UNANSWERABLE, gated(margin))["gate_stopped"] != passes


def test_one_wrong_turn_spoils_its_conversation():
    suite = Suite("tiny", "", {}, [GOLD, UNANSWERABLE, VAGUE])
    figures = report(suite, Run([GOOD, Result("declined"), GOOD], {}))
    assert values(figures["overall"])["right"] == (0.6667, 3)
    assert values(figures["overall"])["conversations_right"] == (0.5, 2)
    assert values(figures["by_depth"]["2"])["declined"] == (1, 1)
    assert values(figures["by_tag"]["vague"]) == {"asked_back": (0, 1), "right": (0, 1)}


def test_the_curve_trades_answers_for_declines():
    suite = Suite("tiny", "", {}, [GOLD] * 4 + [UNANSWERABLE] * 4)
    run = Run([gated(margin) for margin in (3, 1, -2, None, 2, -1, -3, None)], {})
    curve = report(suite, run)["curve"]
    points = [(p["margin"], p["answered"]["value"], p["declined"]["value"]) for p in curve]
    assert points == [(-2, 0.75, 0.5), (1, 0.5, 0.75)]


def test_a_comparison_is_paired_and_hides_keys():
    suite = Suite("tiny", "", {}, [Case("?", gold=("a",), conversation=str(n)) for n in range(10)])
    run = Run([GOOD, Result("declined")] * 5, {})
    compared = comparison(suite, run, run, {"OPENAI_API_KEY": "sk-secret"})
    assert compared["overall"]["answered"]["low"] < 0.4
    same = {"value": 0, "low": 0, "high": 0, "count": 10}
    assert compared["difference"]["overall"]["answered"] == same
    text = as_text(report(suite, run) | {"compared": compared})
    assert "B - A" in text and "sk-secret" not in text


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("yes", "yes"),
        ("**No.** The source says 30.", "no"),
        (" Yes, it does.", "yes"),
        ("No idea", "unclear"),
        ("yes/no", "unclear"),
        ("Nothing suggests so", "unclear"),
    ],
)
def test_a_verdict_is_not_guessed(reply, verdict):
    assert read_verdict(reply) == verdict
