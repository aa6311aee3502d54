"""An admin connects each provider, and a member then uses it."""

import json

import pytest

from conversations.operations import trial
from tests.inference.test_chat import NEVER
from tests.scripted_model import Reply, error_reply
from tests.scripted_providers import PROVIDERS, Anthropic, Provider
from tests.support.assisting import Setup
from tests.support.browsing import signed_in, submit
from tests.support.fixtures import PASSWORD
from tests.support.remembering import ask_anew, consent, tell, texts

PAGE = "/admin/model/"
ANSWER = "Refunds take 5 to 7 business days [1]."
HOBBY = "Beekeeping fills most weekends"  # which only a model would note
READING = json.dumps({"A": [{"quote": fact, "fact": fact} for fact in ("I live in Lisbon", HOBBY)]})
CALLS = {"look_up_locker": {"number": 12}, "weather__forecast": {"city": "Leeds"}}


@pytest.fixture
def browser(make_user, quoting_server):
    return signed_in(quoting_server, make_user("admin", PASSWORD))


def connect(browser, model, provider):
    address = f"{model.new_url()}?{provider.query}".rstrip("?")
    reply = submit(browser, PAGE, PAGE, address=address, model=provider.model)
    return browser.get(PAGE).text if reply.status_code == 302 else reply.text


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_turn_a_tool_call_and_a_fact_reading(kind, browser, member, model, shop, weather):
    provider = kind()
    provider.play_on(model, ANSWER, READING, CALLS)
    report = connect(browser, model, provider)
    assert (
        f"It calls tools. It reads facts for memory. Its context is taken to be {kind.context:,}"
        in report
    )
    assert f"counts as {'capable' if kind.context >= 16_000 else 'small'}" in report

    answer = ask_anew(member, "How long do refunds take?")
    assert (answer["content"], answer["notice"]) == (ANSWER, "")

    assistant = Setup(browser).with_tools(weather[0], safe=["forecast"])
    answer = member.ask(member.start(assistant=assistant), "What will the weather be in Leeds?")
    assert (answer["content"], answer["notice"], weather[1]) == (ANSWER, "", ["Leeds"])

    tell(consent(member), f"{HOBBY}.")
    assert texts(member) == [HOBBY]


def test_a_bad_key_and_an_empty_account_are_named_however_they_are_sent(browser, model):
    for reply in {kind.bad_key.body: kind.bad_key for kind in PROVIDERS}.values():
        model.default = reply
        assert "did not accept the key" in connect(browser, model, Provider)
    model.default = Anthropic.no_credit
    assert "out of credit" in connect(browser, model, Provider)


def test_the_test_says_what_does_not_work_and_still_connects(browser, model, monkeypatch):
    report = connect(browser, model, Provider)
    assert "Connected." in report and "It calls tools" not in report and "It reads" not in report
    assert "did not call the tool" in report and "did not keep to the form" in report

    Provider().play_on(model, ANSWER, '{"A": []}', CALLS)
    calls = model.default
    model.default = lambda asked: error_reply(400) if len(asked["messages"]) > 1 else calls(asked)
    report = connect(browser, model, Provider)
    assert "A tool call failed. The model server rejected" in report and "missed the fact" in report

    monkeypatch.setattr(trial, "TRIAL_SECONDS", 0.3)
    model.reader = Reply(hold=NEVER)
    assert "may only be slow" in connect(browser, model, Provider)


def test_the_rules_alone_would_not_pass_for_a_reading(member):
    tell(consent(member), f"{HOBBY}.")
    assert not texts(member)
