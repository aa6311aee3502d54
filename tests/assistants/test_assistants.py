from knowledge.models import Collection, Document
from tests.scripted_model import Reply, error_reply
from tests.support.assisting import calling
from tests.support.clients import expect
from tests.support.remembering import consent, tell

REFUNDS = "How long do refunds take?"
WORLD_CUP = "Who won the 1998 World Cup?"


def test_the_next_assistant_has_its_own_settings_and_the_same_history(asker, model, setup, shop):
    terse = setup.assistant(
        instructions="Answer in one word.", model="small", starters="A?\r\n\r\nB?"
    )
    listed = expect(asker.get("assistants/"))["results"]
    assert (listed[0]["model"], listed[1]["starters"]) == ("ragchat", ["A?", "B?"])
    conversation = asker.start()
    first = asker.ask(conversation, REFUNDS)
    expect(asker.patch(f"conversations/{conversation}/", json={"assistant": terse}))
    second = asker.ask(conversation, REFUNDS)
    assert [first["assistant"], second["assistant"]] == [each["id"] for each in listed]
    before, after = model.requests
    assert (before["model"], after["model"]) == ("scripted", "small")
    assert after["messages"][0]["content"].endswith("Answer in one word.")
    assert after["messages"][2]["content"] == first["content"] and "tools" not in after

    assert setup.post(f"assistant/{terse}/delete/", post="yes").status_code == 302
    assert asker.ask(conversation, REFUNDS)["assistant"] == first["assistant"]
    assert asker.post("conversations/", json={"assistant": terse}).status_code == 404


def test_the_default_assistant_cannot_be_deleted(setup, member):
    default = expect(member.get("assistants/"))["results"][0]["id"]
    assert setup.browser.get(f"/admin/assistants/assistant/{default}/delete/").status_code == 403


def test_collections_narrow_the_search_and_grant_nothing(member, setup, shop):
    closed, empty = (
        Collection.objects.create(name="Closed", restricted=True),
        Collection.objects.create(name="Empty"),
    )
    narrow = setup.assistant(collections=[str(empty.pk)])
    assert member.ask(member.start(), REFUNDS)["sources"]
    assert member.ask(member.start(assistant=narrow), REFUNDS)["declined"]
    empty.delete()
    assert member.ask(member.start(assistant=narrow), REFUNDS)["declined"]
    Document.objects.update(collection=closed)
    wide = setup.assistant(collections=[str(closed.pk)])
    assert member.ask(member.start(assistant=wide), REFUNDS)["declined"]


def test_an_assistant_whose_collection_is_deleted_widens_only_when_told(staff, member, setup, shop):
    empty, other = (str(Collection.objects.create(name=name).pk) for name in ("Empty", "Other"))
    narrow = setup.assistant(name="Narrow", collections=[empty])
    setup.assistant(collections=[empty, other])
    assert expect(staff.get(f"collections/{empty}/dependents/")) == {"assistants": ["Narrow"]}
    assert staff.delete(f"collections/{empty}/").status_code == 204
    for choice, is_wide in [({}, False), ({"searches_all": "on"}, True)]:
        saved = setup.post(f"assistant/{narrow}/change/", name="Narrow", slug="narrow", **choice)
        assert saved.status_code == 302
        assert bool(member.ask(member.start(assistant=narrow), REFUNDS)["sources"]) == is_wide


def test_general_knowledge_is_used_only_where_allowed_and_is_labelled(asker, model, setup, shop):
    assert asker.ask(asker.start(), WORLD_CUP)["declined"] and not model.requests
    conversation = asker.start(assistant=setup.assistant(general_knowledge="on"))
    model.script(Reply(["France."]), Reply(["5 to 7 business days [1]."]))
    general = asker.ask(conversation, WORLD_CUP)
    assert (general["content"], general["general_knowledge"], general["sources"]) == (
        "France.",
        True,
        [],
    )
    assert not asker.ask(conversation, REFUNDS)["general_knowledge"]


def test_a_second_search_adds_sources_that_can_be_cited(asker, model, setup, add_documents):
    add_documents(
        {
            "team.txt": "The payroll system is looked after by the Juniper team.",
            "rooms.txt": "Kestrel House, third floor, seats everyone in Juniper.",
        }
    )
    model.script(calling("search_documents", {"query": "Kestrel House floor"}, "Let me look."))
    model.script(Reply(["On the third floor [2]."]))
    conversation = asker.start(assistant=setup.assistant(searches_again="on"))
    answer = asker.ask(conversation, "Who looks after the payroll system?")
    assert "Kestrel" not in str(model.requests[0])
    called, result = model.requests[1]["messages"][-2:]
    assert (
        called["tool_calls"][0]["id"] == result["tool_call_id"]
        and "[2] (rooms" in result["content"]
    )
    assert answer["content"] == "Let me look.\n\nOn the third floor [2]."
    assert [(s["filename"], s["cited"]) for s in answer["sources"]][1] == ("rooms.txt", True)
    assert [(s["tool"], s["status"]) for s in answer["steps"]] == [("search_documents", "done")]


def test_searching_memory_again_follows_consent(asker, model, setup, shop):
    tell(consent(asker), "I live in Leeds.")
    assistant = setup.assistant(searches_again="on")
    for choice, is_found in [("on", True), ("paused", False)]:
        model.reset()
        model.script(calling("search_memory", {"query": "Where do I live?"}))
        answer = consent(asker, choice).ask(asker.start(assistant=assistant), REFUNDS)
        assert ("Leeds" in str(model.requests[1])) == bool(answer["memories"]) == is_found


def test_steps_are_bounded_and_bad_calls_fail_only_their_step(asker, model, setup, shop):
    model.script(
        calling("search_documents", "{broken"), calling("rm", {}), calling("search_memory", {})
    )
    again = calling("search_documents", {"query": "refunds"})
    model.default = lambda request: again if "tools" in request else Reply(["A week."])
    answer = asker.ask(asker.start(assistant=setup.assistant(searches_again="on")), REFUNDS)
    assert (answer["status"], answer["content"]) == ("complete", "A week.")
    assert [step["status"] for step in answer["steps"]] == ["failed"] * 3 + ["done"] * 5


def test_a_model_that_takes_no_tools_answers_without(asker, model, setup, shop):
    refusal = error_reply(400, "This model does not support tools")
    model.default = lambda request: refusal if "tools" in request else Reply(["A week."])
    answer = asker.ask(asker.start(assistant=setup.assistant(searches_again="on")), REFUNDS)
    assert answer["content"] == "A week." and "without them" in answer["notice"]
