from knowledge.models import Collection, Document
from tests.scripted_model import Reply
from tests.support.clients import expect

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
    _, before, after = model.requests  # the first tested the name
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
