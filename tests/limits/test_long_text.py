"""The longest text that is allowed, made of one thing repeated."""

import pytest

from conversations.history.markdown import render_answer
from conversations.transfer.download import harmless
from tests.limits.effort import repeated, seconds_for
from tests.support.clients import expect


@pytest.mark.parametrize("part", [".", " ", "Ab. ", "1,", "[", "“"])
def test_a_question_is_answered_and_erased(member, shop, part):
    conversation = member.start()
    member.ask(conversation, "Hello")

    def ask_and_delete():
        member.ask(conversation, repeated("Hello ", part, "x", 31_990))
        question = member.turns(conversation)[2]["id"]
        expect(member.delete(f"conversations/{conversation}/turns/{question}/"))

    assert seconds_for(ask_and_delete, at_most=5) < 5
    assert len(member.turns(conversation)) == 2


def test_a_long_answer_that_repeats_a_long_question_is_redacted(member):
    def sentences(count):
        return " ".join(f"Locker {n} belongs to Zoltan." for n in range(count))

    said = [sentences(1000), "Noted.", "Go on", sentences(6000)]
    messages = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(said)]
    reply = member.post("conversations/import/", json={"conversations": [{"messages": messages}]})
    conversation = expect(reply, 201)["conversations"][0]["id"]
    address = f"conversations/{conversation}/turns/{member.turns(conversation)[0]['id']}/"
    assert seconds_for(member.delete, address, at_most=10) < 10
    assert "Zoltan" not in member.turns(conversation)[-1]["content"]


def test_past_the_limit_brackets_are_text_and_nothing_is_lost():
    text = f"[One](https://a.example)\n\n{'![' * 5000}\n\n[Two](mailto:b@a.example) **end** [1]"
    rendered = render_answer(text, [1])
    assert rendered.count("![") == 5000 and rendered.count("<a ") == 1
    assert "[Two](mailto:b@a.example) <strong>end</strong> <button" in rendered
    assert harmless(text).startswith("```")  # a viewer would read on, and might find a picture


def test_thousands_of_links_are_within_it():
    assert render_answer("[a *b*](https://a.example) " * 5000, []).count("<a ") == 5000
