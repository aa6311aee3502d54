"""Memory goes only to hosts that its owner has agreed to."""

import pytest

from conversations.assistants.models import Tool
from conversations.memory.models import Fact, MemoryJob, MemoryState, RecallEntry
from conversations.operations import live
from conversations.operations.recipients import complete_earlier_consent
from ragchat.inference.recipients import host_of
from tests.scripted_embedder import ScriptedEmbedder
from tests.scripted_model import Reply, ScriptedModel
from tests.support.assisting import calling
from tests.support.clients import expect
from tests.support.in_process import App
from tests.support.jobs import sweep
from tests.support.remembering import ask_anew, consent, noting, picking, settle, tell, texts

HOME, ASKED = "I live in Leeds", "Where do I live?"


@pytest.fixture
def other_model():
    other = ScriptedModel().start()
    yield other
    other.close()


def connect(office, model):
    assert office.post("/admin/model/", {"address": model.url}).status_code == 302


def choice_of(client):
    return expect(client.get("me/consent/"))


def test_memory_pauses_for_a_model_at_another_host_until_it_is_agreed_to(
    office, browse, member, shop, model, other_model
):
    first, second = host_of(model.url), host_of(other_model.url)
    connect(office, model)
    tell(consent(member), HOME)
    model.requests.clear()
    assert ask_anew(member, ASKED)["memories"] and "Leeds" in str(model.requests)
    assert first in browse(member.user).get("/privacy/").text
    member.ask(member.start(), "I work at Acme")  # and its job is still waiting

    connect(office, other_model)
    answer = ask_anew(member, "How long do refunds take where I live?")
    settle(member)
    assert answer["mode"] == "model" and second in answer["notice"]
    assert "Leeds" not in str(other_model.requests) and "Acme" not in str(other_model.requests)
    assert not expect(member.post("memories/search/", json={"query": ASKED}))["results"]
    assert "Memory is paused" in ask_anew(member, "What do you know about me?")["content"]
    paused = choice_of(member)
    assert (paused["memory"], paused["chosen"]) == ("paused", False)
    assert paused["recipients"] == [{"host": second, "purpose": "chat model", "agreed": False}]
    for page in ("/", "/memory/", "/privacy/"):
        assert f"its being sent to {second}" in browse(member.user).get(page).text

    unseen = member.http.put("me/consent/", json={"memory": "on", "recipients": [first]})
    assert "another server" in expect(unseen, 409)["detail"]
    settle(consent(member))
    assert not ask_anew(member, ASKED)["notice"] and "Leeds" in str(other_model.requests)
    assert texts(member) == [HOME, "I work at Acme"]
    assert [each.recipients for each in member.user.consents.order_by("pk")] == [[first], [second]]


def test_a_host_stays_agreed_to_until_memory_is_turned_off(office, member, model, other_model):
    for each in (model, other_model):
        connect(office, each)
        consent(member)
    connect(office, model)
    assert choice_of(member)["memory"] == "on"
    consent(consent(member, "off"))
    connect(office, other_model)
    assert choice_of(member)["memory"] == "paused"


def test_a_model_named_in_the_settings_is_a_new_recipient(person, model_server, model):
    tell(person, HOME)
    assert ask_anew(person, ASKED)["memories"]
    assert not ask_anew(person.on(model_server), ASKED)["memories"]
    assert "Leeds" not in str(model.requests)


@pytest.mark.parametrize("choice", ["on", "paused"])
def test_a_new_embedder_is_sent_no_memory_until_it_is_agreed_to(person, choice):
    tell(person, HOME, "The launch party was moved to the boathouse.")
    fact = Fact.objects.get()
    assert RecallEntry.objects.filter(shared=True).exists()
    consent(person, choice)
    with ScriptedEmbedder() as endpoint:
        moved = person.on(App(EMBEDDER="first-64", EMBEDDER_BASE_URL=endpoint.url))
        moved.search("refunds")
        assert choice_of(moved)["recipients"][0]["purpose"] == "embedder"
        expect(moved.post("memories/", json={"text": "I keep bees"}), 409)
        expect(moved.patch(f"memories/{fact.pk}/", json={"text": "I live in York"}), 409)
        sweep()
        sent = str(endpoint.requests)
        assert not any(word in sent for word in ("Leeds", "boathouse", "bees", "York"))
        assert not MemoryJob.objects.exists()

        settle(consent(moved))
        assert "Leeds" in str(endpoint.requests) and "boathouse" in str(endpoint.requests)


def test_nor_is_it_sent_a_facts_names_when_that_is_forgotten(person):
    tell(person, HOME)
    with ScriptedEmbedder() as endpoint:
        moved = person.on(App(EMBEDDER="first-64", EMBEDDER_BASE_URL=endpoint.url))
        ask_anew(moved, "forget where I live")
        assert endpoint.requests and "Leeds" not in str(endpoint.requests)
    assert not Fact.objects.exists()


def test_a_new_model_is_not_shown_words_that_a_fact_has_from_another_chat(
    office, member, capable, other_model
):
    first, again = "I live in Leeds, above the bakery", "I live there still"
    capable.reader = noting({first: {}, again: {"repeats": first}})
    other_model.models, other_model.picker = capable.models, picking(request="none")
    connect(office, capable)
    tell(consent(member), first)
    chat = tell(member, again)
    connect(office, other_model)
    member.ask(chat, "forget where I live")
    assert again in str(other_model.picks) and "bakery" not in str(other_model.picks)


def test_a_tool_that_runs_unasked_is_a_recipient(asker, model, setup, weather):
    url, calls = weather
    tell(consent(asker), HOME)
    assistant = setup.with_tools(url)
    assert choice_of(asker)["memory"] == "on"

    forecast = calling("weather__forecast", {"city": "Leeds"})
    model.script(forecast, Reply(["Sleet."]))
    with live._looking:  # another process marks it safe, and this one has yet to hear of it
        Tool.objects.update(safe=True)
        answer = ask_anew(asker, ASKED, assistant=assistant)
    assert answer["memories"] and answer["steps"][0]["status"] == "denied" and not calls

    live.refresh()
    paused = choice_of(asker)
    assert paused["memory"] == "paused"
    assert {"host": host_of(url), "purpose": "outside tool", "agreed": False} in paused[
        "recipients"
    ]
    model.script(forecast, Reply(["Sleet."]))
    ask_anew(consent(asker), ASKED, assistant=assistant)
    assert "Leeds" in str(calls)


def test_a_workers_own_address_for_the_model_can_be_agreed_to(person, model_server, model):
    model_server.take_over()
    sweep()
    live.refresh()
    assert [each["host"] for each in choice_of(person)["recipients"]] == [host_of(model.url)]
    assert choice_of(consent(person).on(model_server))["memory"] == "on"


def test_the_first_releases_consent_covers_no_model_connected_after_it(
    office, make_client, model, other_model
):
    before = consent(make_client())
    connect(office, model)
    after = consent(make_client())
    connect(office, model)  # as when only its key is changed
    MemoryState.objects.update(recipients=None)
    complete_earlier_consent()
    assert [choice_of(each)["memory"] for each in (before, after)] == ["paused", "on"]

    connect(office, other_model)
    complete_earlier_consent()
    assert choice_of(after)["memory"] == "paused"


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://me:secret@API.example.org:443/v1?key=secret", "api.example.org"),
        ("http://[::1]:8080/v1", "[::1]:8080"),
    ],
)
def test_a_host_is_named_without_secrets(url, host):
    assert host_of(url) == host
