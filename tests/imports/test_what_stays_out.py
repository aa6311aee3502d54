"""What was deleted here stays out of an import, and what was not to be remembered out of memory."""

from importlib import import_module

import pytest
from django.apps import apps

from conversations.memory.models import RecallEntry
from conversations.models import Tombstone
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, erased, personal_rows, said
from tests.support.exports import export_of
from tests.support.foreign_exports import import_file, plain_chat, send
from tests.support.remembering import ask_anew, consent, facts, settle, tell, texts

pytestmark = pytest.mark.both_profiles

SAID = ["Tea?", "Green.", "Cake?", "Lemon.", "Jam?", "Plum."]
HOME, STORY = "I live in Leeds.", "The launch party was moved to the boathouse."


def bring(client, content, **query):
    reply = send(client, content, **query)
    report = reply.json()
    if reply.status_code == 202:
        report = client.ended(f"me/imports/{report['id']}/")
        assert report["status"] == "ready", report
    settle(client)
    return {how: {k: n for k, n in report[how].items() if n} for how in ("added", "deleted")}


def only_chat(client):
    return client.user.conversations.get().pk


def upgrade():
    Tombstone.objects.all().delete()
    migration = import_module("conversations.migrations.0012_tombstones_from_the_ledger")
    migration.note_what_was_deleted(apps, None)


@pytest.fixture(params=["ChatGPT", "Claude", "another ragchat", "this account"])
def export_with(request, member, make_client):
    """Makes an export of one conversation, whose first six messages the member already has."""
    source = member if request.param == "this account" else make_client()

    def export(*more):
        if request.param == "Claude":
            senders = ["human", "assistant"] * 9
            rows = [
                {"uuid": str(n), "sender": senders[n], "text": text}
                for n, text in enumerate([*SAID, *more])
            ]
            return [{"uuid": "c", "name": "Food", "chat_messages": rows}]
        chats = [plain_chat("c", *SAID, *more)]
        if request.param == "ChatGPT":
            return chats
        import_file(source, chats)
        return export_of(source).content

    bring(member, export())
    assert said(member, only_chat(member)) == SAID
    return export


def test_a_deleted_conversation_comes_back_only_by_choice(member, export_with):
    content, whole = export_with(), {"conversations": 1, "turns": 6}
    for _ in range(2):
        erased(member, f"conversations/{only_chat(member)}/")
        assert bring(member, content) == {"added": {}, "deleted": whole}
        assert not member.user.conversations.exists()
        assert bring(member, content, bring_back=True) == {"added": whole, "deleted": {}}
        assert bring(member, content) == {"added": {}, "deleted": {}}
        assert said(member, only_chat(member)) == SAID


@pytest.mark.parametrize("export_with", ["ChatGPT", "another ragchat"], indirect=True)
@pytest.mark.parametrize("place", [0, 4])
def test_what_is_new_arrives_without_the_deleted_turns_before_it(member, export_with, place):
    chat = only_chat(member)
    erased(member, address_of_turn(member, chat, place))
    later = export_with("Pie?", "Pear.")
    assert bring(member, later) == {"added": {"turns": 2}, "deleted": {"turns": 2}}
    assert said(member, chat) == [*SAID[:place], *SAID[place + 2 :], "Pie?", "Pear."]
    assert bring(member, later, bring_back=True)["added"] == {"turns": 2}


def test_a_cleared_conversation_stays_empty(member, export_with):
    content = export_with()
    erased(member, f"conversations/{only_chat(member)}/turns/")
    assert bring(member, content) == {"added": {}, "deleted": {"turns": 6}}


@pytest.mark.parametrize("is_own", [True, False])
def test_deleted_facts_and_projects_come_back_only_by_choice(member, make_client, is_own):
    project = expect(consent(member).post("projects/", json={"name": "Boats"}), 201)["id"]
    tell(member, HOME)
    tell(member, "Hello", project=project)
    expect(member.post("memories/", json={"text": "I keep bees"}), 201)
    content, before = export_of(member).content, texts(member)
    person = member if is_own else consent(make_client())
    bring(person, content)
    assert texts(person) == before and len(before) == 2

    erased(person, "memories/")
    erased(person, f"projects/{person.user.projects.get().pk}/")
    gone = {"projects": 1, "conversations": 1, "turns": 2, "facts": 2}
    assert bring(person, content) == {"added": {}, "deleted": gone}
    assert not facts(person)
    assert bring(person, content, bring_back=True) == {"added": gone, "deleted": {}}
    assert texts(person) == before


@pytest.mark.parametrize("export_with", ["ChatGPT", "another ragchat"], indirect=True)
@pytest.mark.parametrize("part", ["question", "turns/", ""])
def test_what_the_first_release_deleted_is_known_from_its_ledger(member, export_with, part):
    content, chat = export_with(), only_chat(member)
    is_turn = part == "question"
    erased(member, address_of_turn(member, chat, 2) if is_turn else f"conversations/{chat}/{part}")
    upgrade()
    report = bring(member, content)
    assert not report["added"] and report["deleted"]["turns"] == (2 if is_turn else 6)


def test_what_the_first_release_deleted_and_imported_again_is_here(member):
    content = [plain_chat("c", *SAID)]
    bring(member, content)
    erased(member, f"conversations/{only_chat(member)}/")
    bring(member, content, bring_back=True)
    upgrade()
    assert bring(member, content) == {"added": {}, "deleted": {}}


def test_the_ids_go_with_the_account(member):
    import_file(member, [plain_chat("c", *SAID), plain_chat("d", *SAID)])
    erased(member, f"conversations/{member.user.conversations.first().pk}/")
    assert Tombstone.objects.count() == 7
    expect(member.delete("me/"))
    assert not any(personal_rows(member.user).values())


def private_chat(is_marked=True):
    return plain_chat("private", HOME, "Good.", STORY) | {"is_do_not_remember": is_marked}


def remembers(client):
    settle(client)
    found = expect(client.post("memories/search/", json={"query": "Leeds launch party"}))
    return bool(facts(client) or found["results"])


def test_a_chat_that_was_not_to_be_remembered_is_kept_out_of_memory(member, make_client):
    import_file(member, [private_chat()])
    assert said(member, only_chat(member)) == [HOME, "Good.", STORY]
    expect(consent(member).post("me/learn/"), 202)
    member.ask(only_chat(member), "I work at Acme.")
    assert "kept out of memory" in member.ask(only_chat(member), "Remember that I ski")["content"]
    assert not remembers(member)

    arriver = consent(make_client())
    assert bring(arriver, export_of(member).content)["added"]["turns"] == 7
    expect(arriver.post("me/learn/"), 202)
    assert not remembers(arriver)


def test_a_later_export_takes_such_a_chat_out_of_memory(member):
    import_file(consent(member), [private_chat(is_marked=False)])
    assert remembers(member) and "Leeds" in ask_anew(member, "Where do I live?")["content"]
    import_file(member, [private_chat()])
    settle(member)
    assert not facts(member) and ask_anew(member, "Where is the launch party?")["declined"]
    assert not RecallEntry.objects.filter(turn__conversation__kept_out_of_memory=True).exists()
