import re

import pytest
from django.conf import settings

from conversations.memory import work
from conversations.memory.models import Summary
from conversations.memory.state import request_work
from conversations.memory.summaries import extend_summary
from ragchat.inference.tokens import estimate_tokens
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.remembering import imported, settle, unqueued
from tests.support.traces import new_marker


def numbered(first, last):
    return [f"Message number {n} is here." for n in range(first, last + 1)]


def alternating(texts):
    return [("assistant" if i % 2 else "user", text) for i, text in enumerate(texts)]


def summarise(conversation):
    while extend_summary(conversation):
        pass
    return Summary.objects.filter(conversation=conversation).first()


def last_prompt(model):
    return next(r["messages"] for r in reversed(model.requests) if "documents" in str(r)[:300])


def test_each_message_is_in_the_summarys_range_or_in_the_window(asker, model):
    conversation = unqueued(asker.user, *numbered(1, 40))
    covered = summarise(conversation).last_turn.number
    unqueued(asker.user, *numbered(41, 42), conversation=conversation)
    assert summarise(conversation).last_turn.number == covered  # not extended on every turn
    asker.ask(conversation.pk, "Hello")
    system, *window = last_prompt(model)
    assert "<summary>" in system["content"]
    assert list(map(int, re.findall(r"number (\d+)", str(window)))) == list(range(covered + 1, 43))


@pytest.mark.parametrize(
    "reply", [Reply([]), Reply(["<think>Only this.</think>"]), Reply(["Summary:\n(none)"])]
)
def test_a_summariser_with_nothing_to_say_leaves_the_old_summary(make_user, own_model, reply):
    conversation = unqueued(make_user(), *numbered(1, 20))
    own_model.default = Reply(["They counted to ten."])
    before = summarise(conversation)
    unqueued(conversation.owner, *numbered(21, 40), conversation=conversation)
    own_model.default = reply
    after = summarise(conversation)
    assert (after.text, after.last_turn) == ("They counted to ten.", before.last_turn)


def test_a_long_history_is_summarised_in_pieces_that_fit_the_context(make_user, own_model):
    conversation = unqueued(make_user(), *(f"{text} " * 60 for text in numbered(1, 50)))
    own_model.default = Reply(["They kept counting."])
    covered = summarise(conversation).last_turn.number
    requests = [str(request["messages"]) for request in own_model.requests]
    assert covered >= 44
    assert max(map(estimate_tokens, requests)) < 4096 - 1024
    assert set(map(int, re.findall(r"number (\d+)", str(requests)))) == set(range(1, covered + 1))


def test_erasing_a_summarised_turn_rebuilds_the_summary_without_it(member, asker, model):
    marker = new_marker()
    conversation = unqueued(member.user, f"My badge code is {marker}.", *numbered(2, 30))
    assert marker in summarise(conversation).text
    first = member.turns(conversation.pk)[0]["id"]
    receipt = expect(member.delete(f"conversations/{conversation.pk}/turns/{first}/"))
    assert receipt["erased"]["summaries"] == 1
    settle(member)
    assert marker not in Summary.objects.get(conversation=conversation).text
    asker.ask(conversation.pk, "Hello")
    assert marker not in str(model.requests)


def test_after_500_turns_the_prompt_has_stopped_growing_and_turn_3_is_found(member, asker, model):
    texts = numbered(1, 500)
    texts[2] = "The spare key to the boathouse hangs behind the green lantern."
    question = "Where is the spare key to the boathouse?"
    sizes = []
    for length in (60, 500):
        conversation = imported(member, *alternating(texts[:length]))
        assert asker.ask(conversation, question)["mode"] == "model"
        assert "green lantern" in last_prompt(model)[-1]["content"]
        sizes.append(estimate_tokens(str(last_prompt(model))))
    assert sizes[1] < sizes[0] + settings.SUMMARY_TOKENS
    assert "green lantern" in member.ask(conversation, question)["content"]


def test_turns_that_come_while_others_are_read_are_summarised_too(member, own_model, monkeypatch):
    conversation = unqueued(member.user, *numbered(1, 2))

    def read_while_more_is_said(*arguments):
        if conversation.turns.count() == 2:
            unqueued(member.user, *numbered(3, 40), conversation=conversation)
        return False

    monkeypatch.setattr(work, "learn_from", read_while_more_is_said)
    request_work([conversation.pk])
    assert work.work_on_next()
    assert Summary.objects.filter(conversation=conversation).exists()
