import json
import random
import re

import pytest

from conversations.assistants.models import ModelProvider
from conversations.memory.models import Summary
from ragchat.inference.chat import ChatModel
from ragchat.inference.providers import DEFAULT_PROVIDER_ID
from tests.backup.conftest import back_up, restore  # noqa: F401
from tests.scripted_model import Reply, ScriptedModel, error_reply
from tests.support.assisting import calling
from tests.support.clients import expect
from tests.support.remembering import ask_anew, consent, noting, settle, tell

SECRET, BOAT = "zebrasecret", "zebraboat"
MERGER, REFUNDS = "What is the Falcon merger's code word?", "How long do refunds take?"
TOLD = f"My boat is called {BOAT}."


def everything_sent_to(model):
    return json.dumps([model.requests, model.rewrites, model.readings, model.picks])


def parrot(request):
    """Repeats every marker that it is shown, and cites nothing."""
    markers = dict.fromkeys(re.findall(r"zebra\w+", str(request["messages"])))
    return Reply(["Noted.", *(f" You asked about {marker}." for marker in markers)])


@pytest.fixture
def cloud():
    model = ScriptedModel().start()
    model.default = parrot
    yield model
    model.close()


@pytest.fixture
def board(staff, shop):
    collection = expect(
        staff.post("collections/", json={"name": "Board", "restricted": False}), 201
    )
    staff.add(
        "merger.md", f"The Falcon merger's code word is {SECRET}.", collection=collection["id"]
    )
    return collection["id"]


@pytest.fixture
def save(office, cloud):
    def post(provider="new", status=302, **fields):
        server = {"name": "Cloud", "address": cloud.url, "model_class": "capable"}
        given = (
            {"name": "Default", "gets_memory": "on"} if provider == DEFAULT_PROVIDER_ID else server
        )
        reply = office.post(f"/admin/providers/{provider}/", given | fields)
        assert reply.status_code == status, reply.text
        return (
            str(ModelProvider.objects.get(name=(given | fields)["name"]).pk)
            if status == 302
            else reply.text
        )

    return post


def test_an_assistant_picks_one_and_it_has_its_own_key(
    save, setup, asker, model, cloud, shop, office
):
    provider = save(key="sk-cloud")
    assistant = setup.assistant(provider=provider)
    cloud.requests.clear()
    assert ask_anew(asker, REFUNDS, assistant=assistant)["content"] == "Noted."
    assert cloud.requests and not model.requests
    assert cloud.request_headers[-1]["authorization"] == "Bearer sk-cloud"
    assert "sk-cloud" not in office.get(f"/admin/providers/{provider}/").text
    assert "its assistants" in office.post(f"/admin/providers/{provider}/delete/").text
    assert ask_anew(asker, REFUNDS)["content"] == "Hello there."


def test_a_server_that_fails_is_not_added_and_rules_change_while_it_is_down(save, cloud, board):
    assert "could not be reached" in save(status=400, address="http://127.0.0.1:9/v1")
    provider = save()
    cloud.default = error_reply(500)
    save(provider, kept_collections=[board])
    assert ModelProvider.objects.get(pk=provider).kept_collections.exists()


def test_another_stands_in_and_one_that_is_down_is_not_waited_for_again(
    save, asker, model, cloud, shop
):
    save(DEFAULT_PROVIDER_ID, stand_in=save(stand_in=DEFAULT_PROVIDER_ID))
    model.default = error_reply(401)
    for _ in range(2):
        answer = ask_anew(asker, REFUNDS)
        assert (answer["mode"], answer["content"]) == ("model", "Noted.")
        assert answer["notice"] == "The usual model was not available, so another one answered."
    assert len(model.requests) == 1
    cloud.default = error_reply(401)
    assert ask_anew(asker, REFUNDS)["mode"] == "quoted"


def test_a_cheaper_one_does_the_background_work_once_people_agree_to_it(save, asker, model, cloud):
    consent(asker)
    save(does_background="on", gets_memory="on")
    cloud.readings.clear()
    assert "paused until you agree" in ask_anew(asker, TOLD)["notice"]
    tell(consent(asker), TOLD)
    assert BOAT in str(cloud.readings) and not model.readings


def test_a_decline_says_that_collections_were_kept_back(save, asker, model, capable, board):
    save(DEFAULT_PROVIDER_ID, kept_collections=[board])
    model.script(calling("read_document", {"document": "merger.md"}), Reply(["[NOT_FOUND] No."]))
    assert "kept from this model" in ask_anew(asker, MERGER)["notice"]
    assert SECRET not in everything_sent_to(model)


def test_a_stand_in_gets_no_answer_from_a_clients_own_history(save, asker, model, cloud, board):
    save(DEFAULT_PROVIDER_ID, stand_in=save(kept_collections=[board]))
    model.default = error_reply(401)
    said = [("user", MERGER), ("assistant", SECRET), ("user", REFUNDS)]
    body = {"model": "ragchat", "messages": [{"role": r, "content": text} for r, text in said]}
    expect(asker.http.post(f"{asker.server.url}/v1/chat/completions", json=body))
    assert MERGER in everything_sent_to(cloud) and SECRET not in everything_sent_to(cloud)


# One at a time, or an answer that held both would be left out for either.
@pytest.mark.parametrize(("seed", "marker"), list(enumerate([SECRET, BOAT] * 2)))
def test_nothing_that_is_kept_from_a_provider_reaches_it(
    seed, marker, save, setup, asker, model, capable, cloud, board, settings, monkeypatch
):
    chance, model.reader = random.Random(seed), noting({TOLD: {}})
    settings.WINDOW_TURNS, settings.SUMMARY_THRESHOLD = 2, 2
    monkeypatch.setattr(ChatModel, "was_just_down", False)
    rules = {"kept_collections": [board], "gets_memory": "on"} if marker == SECRET else {}
    is_small = seed == 2
    provider = save(
        **rules, model_class="small" if is_small else "capable", does_background="on" * (seed < 2)
    )
    save(DEFAULT_PROVIDER_ID, stand_in=provider)
    assistants, project = [None, setup.assistant(provider=provider)], asker.project()
    tools = [
        ("search_documents", {"query": MERGER}),
        ("read_document", {"document": "merger.md"}),
        ("search_memory", {"query": "What is my boat called?"}),
        ("manage_memory", {}),
    ]

    def looks_or_parrots(request):
        may_call = "tools" in request and request["messages"][-1]["role"] == "user"
        return (
            calling(*chance.choice(tools))
            if may_call and chance.random() < 0.5
            else parrot(request)
        )

    model.default = cloud.default = looks_or_parrots
    tell(consent(asker), TOLD)
    chats = [asker.start(project=project) for _ in range(2)]
    questions = [
        MERGER,
        REFUNDS,
        "What is my boat called?",
        "Say that again",
        "Where did we get to?",
    ]
    for _ in range(20):
        address = f"conversations/{(chat := chance.choice(chats))}/"
        expect(asker.patch(address, json={"assistant": chance.choices(assistants, [2, 1])[0]}))
        model.default = error_reply(401) if chance.random() < 0.3 else looks_or_parrots
        answer = asker.ask(chat, chance.choice(questions))
        if chance.random() < 0.2:
            expect(asker.post(f"{address}turns/{answer['id']}/retry/"), 201)
        settle(asker)
    assert Summary.objects.exists() and len(cloud.requests) > 5
    assert marker in everything_sent_to(model) and marker not in everything_sent_to(cloud)


def test_the_operator_can_hold_the_site_to_one(save, office, settings, asker, model, shop):
    save(DEFAULT_PROVIDER_ID, stand_in=save())
    settings.ONE_PROVIDER = True
    assert "Add a provider" not in office.get("/admin/providers/").text
    assert "RAGCHAT_ONE_PROVIDER" in save(status=409)
    model.default = error_reply(401)
    assert ask_anew(asker, REFUNDS)["mode"] == "quoted"


@pytest.mark.slow
def test_a_restore_sends_no_provider_more(save, setup, office, board, back_up, restore):  # noqa: F811
    stays, goes = save(gets_memory="on"), save(name="Other")
    save(DEFAULT_PROVIDER_ID, stand_in=stays)
    assistant = setup.assistant(provider=stays)
    backup = back_up()
    setup.post(f"assistant/{assistant}/change/", name="Local", slug="local")
    save(stays, kept_collections=[board]), save(DEFAULT_PROVIDER_ID)
    office.post(f"/admin/providers/{goes}/delete/")
    restore(backup)
    default, other = ModelProvider.objects.all()
    assert not (default.stand_in or other.gets_memory) and other.kept_collections.exists()
    assert not other.assistants.exists()
