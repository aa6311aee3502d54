from datetime import timedelta

from django.utils import timezone

from conversations.governance.retention import apply_retention
from conversations.memory.models import Fact, RecallEntry
from tests.support.clients import expect
from tests.support.remembering import (
    ask_anew,
    consent,
    facts,
    imported,
    settle,
    tell,
    texts,
)
from tests.support.traces import tables_holding

INTRODUCTION = "My name is Priya and I live in Leeds"


def test_a_fact_is_used_by_another_process_with_its_source_and_for_nobody_else(
    person, make_client, model_server, model
):
    said = person.turns(tell(person, INTRODUCTION))[0]["id"]
    assert not tables_holding("Leeds")

    quoted = ask_anew(person, "Where do I live?")
    assert ("Leeds" in quoted["content"], quoted["mode"]) == (True, "recalled")
    assert [(m["kind"], m["turn"]) for m in quoted["memories"]] == [("fact", said)]

    written = ask_anew(consent(person.on(model_server)), "Where do I live?")
    system, question = (message["content"] for message in model.requests[-1]["messages"])
    assert ("Priya" in system, "Leeds" in system, "Leeds" in question) == (True, False, True)
    assert {m["turn"] for m in written["memories"]} == {said}

    stranger = consent(make_client())
    assert ask_anew(stranger, "Where do I live?")["declined"]
    assert stranger.get(f"memories/{facts(person)[0]['id']}/").status_code == 404
    assert stranger.delete(f"memories/{facts(person)[0]['id']}/").status_code == 404


def test_a_change_supersedes_and_erasing_it_brings_the_old_fact_back(person):
    imported(person, "I work at Acme", at="2024-01-05T09:00:00Z")
    later = imported(person, "I now work at Globex", at="2024-06-01T09:00:00Z")
    (old,), (new,) = facts(person, "superseded"), facts(person, "current")
    assert ("Acme" in old["text"], "Globex" in new["text"]) == (True, True)
    assert (old["held_from"][:10], old["held_until"][:10]) == ("2024-01-05", "2024-06-01")
    assert "Acme" not in str(ask_anew(person, "Where do I work?"))
    assert "held until 1 June 2024" in ask_anew(person, "Where did I work before?")["content"]

    expect(person.delete(f"conversations/{later}/turns/{new['sources'][0]}/"))
    assert [(fact["id"], fact["status"]) for fact in facts(person)] == [(old["id"], "current")]


def test_an_older_statement_imported_later_does_not_displace_a_newer_one(person):
    imported(person, "I live in York", at="2024-06-01T09:00:00Z")
    imported(person, "I live in Leeds", at="2024-01-05T09:00:00Z")
    assert texts(person, "current") == ["I live in York"]


def test_two_facts_about_one_employer_both_hold(person):
    tell(person, "I am an engineer at Acme", "I work at Acme", "I joined Tuesday's call.")
    assert (
        texts(person) == texts(person, "current") == ["I am an engineer at Acme", "I work at Acme"]
    )


def test_only_the_persons_own_words_count_and_a_repeat_adds_a_source(person, add_documents):
    add_documents({"diary.txt": "I live in Oslo, says the author of this diary."})
    first = imported(person, "I live in Leeds", *[("assistant", "I live in Leeds")] * 20)
    tell(person, "Where does the author of the diary live?", "I live in Leeds.")
    (fact,) = facts(person)
    assert len(fact["sources"]) == 2
    expect(person.delete(f"conversations/{first}/"))
    assert [len(each["sources"]) for each in facts(person)] == [1]


def test_a_relative_date_is_resolved_against_its_turn(person):
    imported(person, "I moved yesterday", at="2024-03-10T09:00:00Z")
    assert "2024-03-09" in texts(person)[0]


def test_a_passing_fact_expires_and_is_then_erased(person):
    tell(person, "I'm in Berlin this week")
    assert facts(person)[0]["expires_at"]
    Fact.objects.filter(owner=person.user).update(expires_at=timezone.now() - timedelta(hours=1))
    apply_retention(None)
    assert not facts(person)


def test_a_secret_is_neither_remembered_nor_recalled(person):
    conversation = tell(person, "My wifi password is tulip-9931-X")
    refusal = person.ask(conversation, "Remember that my card number is 4111 1111 1111 1111")
    settle(person)
    assert "never remembered" in refusal["content"]
    assert not facts(person)
    assert not RecallEntry.objects.filter(owner=person.user).exists()
    assert person.post("memories/", json={"text": "My password is tulip-9931-X"}).status_code == 400


def test_a_sensitive_fact_waits_and_is_sent_only_when_asked_about(
    person, model_server, model, add_documents
):
    add_documents({"cafe.txt": "Suggest a name for the new cafe in the staff survey."})
    tell(person, "My patient number is 88231-K")
    (fact,) = facts(person)
    assert (fact["status"], fact["sensitive"]) == ("proposed", True)
    expect(person.patch(f"memories/{fact['id']}/", json={"approved": True}))
    assert person.patch(f"memories/{fact['id']}/", json={"pinned": True}).status_code == 400
    asker = consent(person.on(model_server))
    for question, is_sent in [
        ("Suggest a name for a cafe", False),
        ("What is my patient number?", True),
    ]:
        assert ask_anew(asker, question)["mode"] == "model"
        assert ("88231" in str(model.requests[-1])) == is_sent


def test_a_fact_can_be_added_pinned_corrected_and_deleted(person, model_server, model):
    added = expect(person.post("memories/", json={"text": "My desk is on floor two"}), 201)
    expect(person.patch(f"memories/{added['id']}/", json={"pinned": True}))
    fixed = expect(
        person.patch(f"memories/{added['id']}/", json={"text": "My desk is by the lift"})
    )
    assert [(old["id"], old["status"]) for old in fixed["history"]] == [(added["id"], "superseded")]
    ask_anew(consent(person.on(model_server)), "Hello")
    assert "by the lift" in model.requests[-1]["messages"][0]["content"]
    assert "floor two" not in str(model.requests)
    found = expect(person.get("memories/", params={"q": "lift"}))["results"]
    assert found[0]["id"] == fixed["id"]
    assert expect(person.delete(f"memories/{fixed['id']}/"))["erased"] == {"facts": 1}


def test_a_socket_is_told_of_what_was_learned(person):
    with person.socket(person.start()) as socket:
        socket.send("ask", content="I live in Leeds")
        socket.until("done")
        settle(person)
        (fact,) = socket.until("memory_updated")[-1]["memories"]
    assert fact == facts(person)[0]


def test_a_fact_cannot_be_pinned_as_it_is_made_sensitive(person):
    added = expect(person.post("memories/", json={"text": "My desk is on floor two"}), 201)
    change = {"text": "My patient number is 88231-K", "pinned": True}
    assert person.patch(f"memories/{added['id']}/", json=change).status_code == 400
    assert [(each["text"], each["pinned"]) for each in facts(person)] == [(added["text"], False)]
