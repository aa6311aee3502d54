import threading

import pytest

from conversations.answering import rewriting
from conversations.answering.rewriting import fault_in
from ragchat.inference.chat_requests import Message
from tests.scripted_model import Reply, error_reply
from tests.support.clients import expect

FIRST, FOLLOW_UP = "How do I start a return?", "And when does that come through?"
HISTORY = [
    Message("user", "Which plans are there?"),
    Message("assistant", "Basic and Plus. Plus includes the VPN."),
]


@pytest.mark.parametrize(
    ("question", "rewritten", "fault"),
    [
        ("How much is the second one?", "How much is the Plus plan?", ""),
        ("No, I meant the first", "What is the Basic plan?", ""),
        ("Which does not include it?", "Which plan doesn't include the VPN?", ""),
        ("How much is it?", "The Plus plan costs 12 pounds", "invented"),
        ("What about Plus?", "The Plus plan is the plan that includes the VPN.", "answered"),
        ("How much is the second one?", "Plus plan price.", ""),
        ("How much is it?", "", "empty"),
    ],
)
def test_an_unfaithful_rewrite_is_recognised(question, rewritten, fault):
    assert fault_in(rewritten, question, HISTORY) == fault


@pytest.fixture
def follow_up(asker, model, shop, settings, monkeypatch):
    """Asks a first question and a follow-up, whose rewrite gets the given reply."""
    settings.REWRITE_MODEL, settings.REWRITE_SECONDS = "cheap", 30
    monkeypatch.setattr(rewriting, "_record", rewriting._Record())

    def ask(rewrite, question=FOLLOW_UP):
        model.default, model.rewrite = Reply(["Refunds vary."]), rewrite
        conversation = asker.start()
        asker.ask(conversation, FIRST)
        answer = asker.ask(conversation, question)
        return answer, expect(
            asker.get(f"conversations/{conversation}/turns/{answer['id']}/trace/")
        )

    return ask


def test_only_a_follow_up_is_rewritten_and_by_the_cheaper_model(follow_up, model):
    answer, trace = follow_up(Reply(["When do refunds come through?"]))
    assert (trace["rewrite"], trace["query"]) == ("used", "When do refunds come through?")
    assert answer["sources"][0]["filename"] == "refunds.txt"
    assert [request["model"] for request in model.requests] == ["scripted", "scripted"]
    assert [request["model"] for request in model.rewrites] == ["cheap"]
    assert model.requests[-1]["messages"][-1]["content"].endswith(FOLLOW_UP)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (error_reply(400), "failed"),
        (Reply(["When does Acme pay?"]), "invented"),
        (Reply([f"user: {FOLLOW_UP}"]), "unchanged"),
    ],
)
def test_a_bad_rewrite_leaves_the_first_search(follow_up, reply, outcome):
    answer, trace = follow_up(reply)
    assert (trace["rewrite"], trace["query"], answer["mode"]) == (outcome, FOLLOW_UP, "model")


@pytest.mark.parametrize("rewritten", ["Do you ship a return to Peru?", "Do you ship a return?"])
def test_a_rewrite_cannot_talk_a_new_topic_past_the_gate(follow_up, rewritten):
    answer, trace = follow_up(Reply([rewritten]), "Do you ship to Peru?")
    assert (trace["rewrite"], answer["declined"]) == ("used", True)


def test_repeated_missed_deadlines_suspend_rewriting(follow_up, model, settings):
    settings.REWRITE_SECONDS = 0.5
    never = Reply(["Too late"], hold=threading.Event())
    assert [follow_up(never)[1]["rewrite"] for _ in range(4)] == ["late"] * 3 + ["suspended"]
    assert len(model.rewrites) == 3
