"""What waits, was rejected, corrected, expired or purged is used in no other conversation."""

from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.governance.models import Retention
from conversations.governance.retention import apply_retention
from conversations.memory.models import Fact, UsedMemory
from conversations.models import Turn
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.remembering import (
    ask_anew,
    consent,
    every_way_out,
    facts,
    leaks,
    noting,
    picking,
    settle,
    tell,
    texts,
)

ILL = "I was diagnosed with depression last year"
TIME_OFF = "Can I get time off for my depression?"
MANAGER, WHO = "My manager is Dev Patel", "Who is my manager?"


def address(client):
    return f"memories/{facts(client)[0]['id']}/"


@pytest.fixture
def told(talker, model):
    """Says it to a model that repeats it, then and later in that conversation."""

    def told(message, **note):
        model.reader = noting({message: note})
        model.script(Reply([f"So: {message}."]), Reply([f"As you said, {message}."]))
        tell(talker, message, "What else is there?")
        return talker

    return told


def test_an_ordinary_fact_leaves_by_each_way(told, model):
    ways = every_way_out(told(MANAGER), model, WHO)
    assert [way for way, text in ways.items() if "Patel" not in text] == []


def test_a_sensitive_turn_is_not_sent_until_approved_and_then_only_its_fact(told, model):
    talker = told(f"{ILL}, after the move", quote=ILL, fact=ILL, sensitive=True)
    assert "diagnosed" not in str(every_way_out(talker, model, TIME_OFF))
    expect(talker.patch(address(talker), json={"approved": True}))
    ways = every_way_out(talker, model, TIME_OFF)
    assert ILL in str(ask_anew(talker, TIME_OFF)["memories"]) and "the move" not in str(ways)
    settle(talker)
    assert "diagnosed" not in str(every_way_out(talker, model, "Where is the canteen?")["prompt"])


def test_a_sensitive_question_that_states_no_fact_is_not_sent_either(told, model):
    talker = told(TIME_OFF, quote="", fact="", sensitive=True)
    assert "depression" not in str(every_way_out(talker, model, "What did I ask about time off?"))


@pytest.mark.parametrize("choice", ["review", "on"])
def test_the_original_of_a_correction_is_never_used(told, talker, model, choice):
    consent(talker, choice)
    told(MANAGER)
    fixed = expect(talker.patch(address(talker), json={"text": "My manager is Dee Shah"}))
    asked = "Who did I say my manager was before?"
    ways = every_way_out(talker, model, asked)
    assert "Shah" in ways["prompt"] and "Patel" not in str(ways)
    expect(talker.delete(f"memories/{fixed['id']}/"))
    assert "Patel" not in str(every_way_out(talker, model, asked))


def test_a_slip_that_the_person_corrects_in_the_chat_is_never_used(talker, model):
    slip = {"fact": "My manager is Dee", "replaces": MANAGER, "mistake": True}
    model.reader = noting({MANAGER: {}, "oops, Dee": slip})
    tell(talker, MANAGER, "oops, Dee")
    assert "Patel" not in str(every_way_out(talker, model, "Who did I say my manager was before?"))


@pytest.mark.parametrize("fate", ["rejected", "expired", "expired and purged", "too old"])
def test_the_sentence_goes_the_way_of_its_fact(told, talker, model, fate):
    told(MANAGER, sensitive=fate == "rejected")
    long_ago = timezone.now() - timedelta(days=40)
    if fate == "rejected":
        expect(talker.delete(address(talker)))
    elif fate == "too old":
        Retention.objects.filter(owner=None).update(facts=30)
        Fact.objects.update(created_at=long_ago)
        Turn.objects.update(created_at=long_ago)
    else:
        Fact.objects.update(expires_at=long_ago)
    if fate != "expired":
        apply_retention(None)
        assert not facts(talker)
    assert "Patel" not in str(every_way_out(talker, model, "Who did I say my manager was before?"))


def test_with_no_model_what_waits_is_not_quoted_either(person):
    tell(person, "I'm on dialysis.", "My current project is Heron")
    assert [fact["status"] for fact in facts(person)] == ["current", "proposed"]
    assert "On " not in ask_anew(person, "Am I on dialysis?")["content"]


def test_a_slip_stays_wrong_when_its_correction_is_erased(talker, model):
    slip = {"fact": "My manager is Dee", "replaces": MANAGER, "mistake": True}
    model.reader = noting({MANAGER: {}, "oops, Dee": slip})
    tell(talker, MANAGER, "oops, Dee")
    expect(talker.delete(f"memories/{facts(talker, 'current')[0]['id']}/"))
    assert leaks(talker, model, WHO, "Patel") == []


def test_reading_again_does_not_revive_what_was_corrected_but_saying_it_again_does(talker, model):
    message = "based in Leeds under Dev Patel"
    model.reader = noting({message: {"fact": MANAGER}})
    tell(talker, message)
    path = f"memories/{facts(talker)[0]['id']}/"
    expect(talker.patch(path, json={"text": "My manager is Dee Shah"}))
    parts = [{"quote": each, "fact": each} for each in ("based in Leeds", "under Dev Patel")]
    model.reader = noting({message: parts})
    expect(talker.post("me/learn/again/"), 202)
    settle(talker)
    assert texts(talker, "current") == ["My manager is Dee Shah"]
    expect(talker.delete(f"memories/{facts(talker, 'current')[0]['id']}/"))
    ask_anew(talker, f"Remember that {MANAGER}")
    assert texts(talker, "current") == [MANAGER]


@pytest.mark.parametrize(("flag", "reply"), [("secret", "never"), ("sensitive", "approve")])
def test_the_model_judges_what_it_is_told_to_remember_before_any_use(talker, model, flag, reply):
    message = "Remember that I get upstairs with tulipan"
    model.reader = noting({message: {flag: True}})
    assert reply in ask_anew(talker, message)["content"]
    settle(talker)
    assert leaks(talker, model, "How do I get upstairs?", "tulipan") == []


def test_a_fact_is_held_back_when_a_later_reading_finds_its_message_secret(talker, model):
    message = "Remember that I get into the VPN with tulipan"
    model.reader = noting({})
    tell(talker, message)
    model.reader = noting({message: {"secret": True}})
    expect(talker.post("me/learn/again/"), 202)
    settle(talker)
    assert leaks(talker, model, "How do I get into the VPN?", "tulipan") == []


def test_the_answer_to_a_message_that_nothing_read_is_not_recalled(talker, model):
    model.reader, model.picker = noting({}), picking(request="none")
    model.script(Reply(["Leaving your chemotherapy aside, parking is free for all staff."]))
    tell(talker, "Forget about my chemotherapy for now and explain the parking rules")
    assert leaks(talker, model, "What did you say about parking for staff?", "chemotherapy") == []


def test_what_is_private_or_to_be_forgotten_stays_so_in_an_import(talker, model, make_client):
    kept, cello, secret = "I live in Leeds", "I play the cello", "moje hasło to tulipan"
    model.reader = noting({kept: {}, cello: {}, secret: {"secret": True}})
    model.picker = picking("cello", sure=False)
    tell(talker, kept, secret, cello)
    ask_anew(talker, "forget my hobby")
    other = consent(make_client())
    expect(other.post("me/import/", files={"file": ("a.zip", export_of(talker).content)}), 201)
    settle(other)
    found = other.post("memories/search/", json={"query": "Leeds cello hasło"}).text
    assert [word for word in ("Leeds", "cello", "tulipan") if word in found] == ["Leeds"]


@pytest.mark.parametrize("purged", ["by retention", "before this release"])
def test_an_expired_fact_does_not_leave_by_the_chat_that_used_it(told, talker, model, purged):
    told(MANAGER)
    model.script(Reply(["It is Dev Patel [m1]."]))
    chat = tell(talker, WHO)
    Fact.objects.update(expires_at=timezone.now() - timedelta(days=1))
    if purged == "before this release":
        UsedMemory.objects.all().delete()
    apply_retention(None)
    model.script(Reply(["Holiday requests are signed by Dev Patel, your manager."]))
    talker.ask(chat, "And who signs my holiday requests?")
    settle(talker)
    assert leaks(talker, model, "Who did you say signs holiday requests?", "Patel") == []


def test_a_fact_is_held_back_when_its_repeat_is_found_sensitive(talker, model):
    clinic, again = "I go to the Marsden on Fridays", "Fridays are my chemotherapy days, as ever"
    model.reader = noting({clinic: {}, again: {"repeats": clinic, "sensitive": True}})
    tell(talker, clinic)
    tell(talker, again)
    assert texts(talker, "proposed") == [clinic]
    assert leaks(talker, model, "Where do I go on Fridays?", "Marsden") == []
