"""The indirect ways by which something kept from a provider could reach it."""
# ruff: noqa: F811 (the fixtures are imported)

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.answering.store import fail_abandoned
from conversations.assistants.models import ModelProvider
from conversations.models import Turn
from conversations.operations import live
from knowledge.models import Document
from ragchat.accounts.tokens import issue_token
from ragchat.inference.providers import DEFAULT_PROVIDER_ID
from tests.assistants.test_providers import (  # noqa: F401
    BOAT,
    MERGER,
    REFUNDS,
    SECRET,
    TOLD,
    board,
    cloud,
    everything_sent_to,
    parrot,
    save,
)
from tests.backup.conftest import back_up, restore  # noqa: F401
from tests.export.test_import import bring, zipped
from tests.scripted_model import Reply, error_reply
from tests.support.assisting import calling
from tests.support.clients import Client, expect
from tests.support.exports import export_of
from tests.support.remembering import (
    ask_anew,
    consent,
    noting,
    talk_until_summarised,
    tell,
)


def merger():
    return Document.objects.get(filename="merger.md")


def test_a_verified_answer_follows_its_document_into_a_kept_collection(
    save, staff, asker, model, capable, shop
):
    basis = staff.add("merger.md", f"The Falcon merger's code word is {SECRET}.")["id"]
    body = {"question": MERGER, "answer": f"It is {SECRET}.", "based_on": basis}
    staff.settled(expect(staff.post("verified-answers/", json=body), 201)["id"])
    kept = expect(staff.post("collections/", json={"name": "Board", "restricted": False}), 201)[
        "id"
    ]
    expect(staff.patch(f"documents/{basis}/", json={"collection": kept}))
    save(DEFAULT_PROVIDER_ID, kept_collections=[kept])
    ask_anew(asker, MERGER)
    assert model.requests and SECRET not in everything_sent_to(model)


def test_a_memory_in_a_tools_arguments_is_kept_back(
    save, setup, weather, asker, model, capable, cloud, shop
):
    assistant = setup.with_tools(weather[0], safe=["forecast"])
    save(DEFAULT_PROVIDER_ID, stand_in=save())
    told = "I live in Zebraville."
    model.reader = noting({told: {}})
    tell(consent(asker), told)
    chat = asker.start(assistant=assistant)
    model.script(calling("weather__forecast", {"city": "Zebraville"}), Reply(["Take an umbrella."]))
    first = asker.ask(chat, "What is the weather like at home?")
    assert [step["status"] for step in first["steps"]] == ["done"]
    model.default = error_reply(401)
    asker.ask(chat, "And tomorrow?")
    assert "Zebraville" not in everything_sent_to(cloud)


def test_an_interrupted_answer_that_used_memory_is_not_sent_to_be_summarised(
    save, asker, model, capable, cloud
):
    model.reader, model.default = noting({TOLD: {}}), parrot
    save(does_background="on")
    tell(consent(asker), TOLD)
    answer = asker.ask(chat := asker.start(), "What is my boat called?")
    assert BOAT in answer["content"]
    # As a killed server leaves it: checkpointed, and never stored by store_answer.
    rows, past = Turn.objects.filter(pk=answer["id"]), timezone.now() - timedelta(minutes=5)
    rows.update(status="streaming", lease_until=past, mode="", used_memory=False)
    assert fail_abandoned(rows)
    talk_until_summarised(asker, chat)
    assert BOAT not in everything_sent_to(cloud)


@pytest.mark.slow
def test_a_document_that_a_restore_sets_aside_is_still_kept_back(
    save, staff, model_server, model, capable, board, back_up, restore
):
    save(DEFAULT_PROVIDER_ID, kept_collections=[board])
    backup = back_up()
    staff.add("merger.md", "The Falcon merger is off.", collection=board)
    restore(backup)
    live.refresh()
    assert "set aside" in merger().collection.name
    ask_anew(Client(model_server, issue_token(staff.user, "after"), staff.user), MERGER)
    assert model.requests and SECRET not in everything_sent_to(model)


@pytest.mark.slow
def test_a_move_to_a_kept_collection_that_the_backup_lacks_still_keeps_it_back(
    save, staff, back_up, restore
):
    document = staff.add("merger.md", f"The code word is {SECRET}.")["id"]
    backup = back_up()
    kept = expect(staff.post("collections/", json={"name": "New", "restricted": False}), 201)["id"]
    expect(staff.patch(f"documents/{document}/", json={"collection": kept}))
    save(DEFAULT_PROVIDER_ID, kept_collections=[kept])
    restore(backup)
    assert ModelProvider.objects.get().kept_collections.get() == merger().collection


@pytest.mark.slow
def test_a_restore_does_not_hand_an_assistant_to_the_default(
    save, setup, asker, model, cloud, shop, back_up, restore
):
    provider = save()
    assistant = setup.assistant(provider=provider)
    backup = back_up()
    save(provider, address=cloud.new_url())
    restore(backup)
    live.refresh()
    again = Client(asker.server, issue_token(asker.user, "after"), asker.user)
    ask_anew(again, REFUNDS, assistant=assistant)
    assert not model.requests


def test_an_answer_under_way_stops_reading_a_collection_that_is_now_kept(
    save, asker, model, capable, board
):
    def keeps_then_reads(request):
        if request["messages"][-1]["role"] != "user":
            return Reply(["Done."])
        assert SECRET not in str(request)
        ModelProvider.objects.get(pk=DEFAULT_PROVIDER_ID).kept_collections.add(board)
        live.refresh()
        return calling("read_document", {"document": "merger.md"})

    Document.objects.filter(filename="merger.md").update(expires_on="2001-01-01")

    def first(request):
        Document.objects.filter(filename="merger.md").update(expires_on=None)
        return keeps_then_reads(request)

    model.default = first  # hidden from the first search only, as in a large library
    ask_anew(asker, REFUNDS)
    assert len(model.requests) == 1 and SECRET not in everything_sent_to(model)


def test_an_export_of_the_last_release_keeps_memory_back_after_import(
    save, setup, asker, make_client, model, capable, cloud
):
    model.reader = noting({TOLD: {}})
    tell(consent(asker), TOLD)
    model.script(Reply([f"It is called {BOAT}."]), Reply([f"Again: {BOAT}."]))
    chat = asker.start()
    asker.ask(chat, "What is my boat called?")
    consent(asker, "paused")
    asker.ask(chat, "Say that again")
    export = export_of(asker)
    turns = re.sub(r'"after_memory": ?\w+, ?', "", export.files["data/turns.json"])
    assert "after_memory" not in turns
    other = make_client().on(asker.server)
    expect(bring(other, zipped(export.files | {"data/turns.json": turns})), 201)
    here = other.user.turns.filter(number=4).get().conversation_id
    assistant = setup.assistant(provider=save())
    expect(other.patch(f"conversations/{here}/", json={"assistant": assistant}))
    other.ask(here, "Thanks, and what else?")
    assert BOAT not in everything_sent_to(cloud)


def test_with_no_default_a_stand_in_gets_no_answer_from_a_clients_history(
    save, member, cloud, board
):
    save(DEFAULT_PROVIDER_ID, stand_in=save(kept_collections=[board]))
    said = [("user", MERGER), ("assistant", SECRET), ("user", REFUNDS)]
    body = {"model": "ragchat", "messages": [{"role": r, "content": text} for r, text in said]}
    expect(member.http.post(f"{member.server.url}/v1/chat/completions", json=body))
    assert SECRET not in everything_sent_to(cloud)


def test_held_to_one_provider_an_assistant_says_why_it_quotes(save, setup, asker, settings, shop):
    assistant = setup.assistant(provider=save())
    settings.ONE_PROVIDER = True
    live.refresh()
    answer = ask_anew(asker, REFUNDS, assistant=assistant)
    assert answer["mode"] == "quoted" and "not in use" in answer["notice"]


def test_with_no_default_the_chat_still_says_that_it_only_quotes(save, office, shop):
    assert "connect a chat model" in office.get("/").text
    save()
    assert "connect a chat model" in office.get("/").text


def test_an_answer_that_tells_a_fact_in_a_documents_words_is_kept_back(
    save, staff, asker, model, cloud
):
    staff.add("offices.md", "Staff who work in the Zebraville office start at eight.")
    told = "I work in the Zebraville office."
    model.reader = noting({told: {}})
    save(DEFAULT_PROVIDER_ID, stand_in=save())
    tell(consent(asker), told)
    said = "You work in the Zebraville office, so you start at eight"
    model.script(Reply([f"{said} [1]."]))
    chat = asker.start()
    assert said in asker.ask(chat, "When do I start in the office?")["content"]
    assert told[:-1] in str(model.requests[-1])
    model.default = error_reply(401)
    asker.ask(chat, "When do staff start work?")
    assert said not in everything_sent_to(cloud)


def test_a_stale_page_does_not_take_the_background_work_back(save, office):
    first = save(does_background="on")
    shown = re.search(
        r'name="shown-at" value="(.*?)"', office.get(f"/admin/providers/{first}/").text
    )
    save(name="Local", does_background="on")
    save(first, status=400, does_background="on", **{"shown-at": shown[1]})


def test_a_provider_needs_a_name(office, cloud):
    reply = office.post("/admin/providers/new/", {"name": "\x01", "address": cloud.url})
    assert reply.status_code == 400


def test_an_impossible_time_in_a_form_is_no_server_error(save):
    assert save(save(), **{"shown-at": "0001-01-01T00:00:00+14:00"})
