"""The model reads every message, in the background."""

import threading

import pytest
from django.utils import timezone

from conversations.memory import readers
from conversations.memory.models import MemoryJob, RecallEntry
from conversations.operations.counting import totals
from conversations.operations.failures import failed_jobs
from tests.scripted_model import USAGE, error_reply
from tests.support import jobs
from tests.support.clients import expect
from tests.support.remembering import (
    consent,
    facts,
    imported,
    noting,
    sent_for,
    settle,
    tell,
    texts,
)

LEEDS, WHERE = "based out of Leeds btw", "Which town am I based in?"
BASED = {LEEDS: {"fact": "I am based in Leeds", "names": ["Leeds"]}}


@pytest.mark.parametrize(
    "message",
    [
        "hey, Maya here from the Bristol office - how much leave do I get?",
        "Asun Tampereella",
        "İzmir'de yaşıyorum",
    ],
)
def test_any_message_is_shown_to_the_model_and_learned_from(talker, model, message):
    model.reader = noting({message: {}})
    tell(talker, message)
    assert texts(talker, "current") == [message]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I work for Halcyon", "Started a new job at Brightwater Mills!"),
        ("I'm vegan", "I eat meat again"),
        ("I have a cat", "I don't have a cat any more"),
        ("I'm in Ohio", "sorry, I meant Oregon"),
        ("Ich wohne in Berlin", "jetzt in Hamburg"),
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_the_model_says_what_a_message_ends(talker, model, earlier, later, together):
    model.reader = noting({earlier: {}, later: {"replaces": earlier}})
    for messages in [[earlier, later]] if together else [[earlier], [later]]:
        tell(talker, *messages)
    assert (texts(talker, "current"), texts(talker, "superseded")) == ([later], [earlier])
    assert earlier not in sent_for(talker, model, "What should you know of my life now?")


def test_messages_gather_into_one_reading_whose_tokens_are_counted(talker, model):
    before, conversation = totals()["tokens.reading"], talker.start()
    for number in range(12):
        talker.ask(conversation, f"What about rule {number}?")
    assert MemoryJob.objects.get().lease_until > timezone.now()
    settle(talker)
    assert len(model.readings) == 1
    assert len(str(model.readings)) < len(str(model.requests)) / 10
    assert totals()["tokens.reading"] - before == sum(USAGE.values())


def test_a_long_import_is_read_in_batches_with_nothing_passed_over(talker, model):
    model.reader = noting(BASED)
    imported(talker, *[f"Note {n}" for n in range(44)], LEEDS)
    assert len(model.readings) == 3
    assert texts(talker) == ["I am based in Leeds"]


def test_while_the_model_is_down_a_message_waits_unused_and_is_counted(talker, model):
    model.reader = error_reply(401)
    tell(talker, LEEDS)
    assert failed_jobs()["fact_extractions"] == 1
    assert "Leeds" not in sent_for(talker, model, WHERE)
    model.reader = noting(BASED)
    jobs.sweep()
    assert (texts(talker), failed_jobs()["fact_extractions"]) == (["I am based in Leeds"], 0)


def test_the_rules_stand_in_for_a_model_that_cannot_keep_to_the_form(asker, model):
    tell(consent(asker), "I live in Leeds", "I was diagnosed with depression last year")
    assert len(model.readings) == 2
    assert (texts(asker, "current"), failed_jobs()["fact_extractions"]) == (["I live in Leeds"], 1)
    assert "diagnosed" not in sent_for(asker, model, "Can I get time off for my depression?")


def test_what_the_rules_judged_is_read_again_before_a_model_is_sent_it(
    person, model_server, capable
):
    said = "I like tea, and the bailiffs came round"
    tell(person, said, "I have a stairlift", "I live in Leeds")
    before = {fact["text"]: fact["id"] for fact in facts(person)}
    talker = consent(person.on(model_server))
    assert "bailiffs" not in talker.post("memories/search/", json={"query": "bailiffs"}).text
    capable.reader = noting(
        {
            said: {"quote": "the bailiffs came round", "fact": "Bailiffs came", "sensitive": True},
            "I have a stairlift": {"sensitive": True},
            "I live in Leeds": {"fact": "My home is Leeds"},
        }
    )
    settle(talker)
    assert texts(talker, "proposed") == ["Bailiffs came", "I have a stairlift"]
    assert texts(talker, "current") == ["I like tea", "I live in Leeds"]
    assert set(before.values()) < {fact["id"] for fact in facts(talker)}


def test_a_person_can_have_their_past_read_again(talker, model, member):
    tell(talker, LEEDS)
    model.reader = noting(BASED)
    assert expect(talker.post("me/learn/again/"), 202) == {"conversations": 1}
    settle(talker)
    assert texts(talker) == ["I am based in Leeds"]
    assert "needs a chat model" in expect(member.post("me/learn/again/"), 409)["detail"]


def test_a_secret_is_never_kept_whoever_knows_it_for_one(talker, model):
    model.reader = noting({"moje hasło to tulipan": {"secret": True}})
    tell(talker, "I log in to the VPN with Marigold#4471.", "moje hasło to tulipan")
    assert "Marigold" not in str(model.readings)
    sent = sent_for(talker, model, "How do I log in to the VPN? Jakie jest moje hasło?")
    assert "Marigold" not in sent and "tulipan" not in sent


@pytest.mark.parametrize("meanwhile", ["delete", "withdraw"])
def test_nothing_is_written_if_its_source_or_consent_goes_meanwhile(talker, model, meanwhile):
    is_reading, may_reply, read = threading.Event(), threading.Event(), noting(BASED)

    def read_slowly(request):
        is_reading.set()
        assert may_reply.wait(30)
        return read(request)

    model.reader = read_slowly
    talker.ask(conversation := talker.start(), LEEDS)
    work = jobs.start_draining()
    assert is_reading.wait(30)
    if meanwhile == "delete":
        expect(talker.delete(f"conversations/{conversation}/"))
    else:
        consent(consent(talker, "off"), "on")
    may_reply.set()
    work.result()
    assert not facts(talker)
    assert not RecallEntry.objects.filter(owner=talker.user).exists()


def test_one_odd_date_does_not_cost_a_batch_its_reading(talker, model):
    away = "on secondment in Ely until March"
    model.reader = noting({away: {"until": "March"}, **BASED})
    tell(talker, away, LEEDS)
    assert texts(talker) == ["I am based in Leeds", away]


def test_a_small_model_can_only_point_at_what_was_said(asker, model):
    copied = {"fact": "I teach in Hull", "replaces": "I live in Bath", "sensitive": True}
    asked = "how do I sign a visitor in"
    pointed = {"replaces": "I live in Bath", "always": True, "until": "2020-01-01"}
    model.reader = noting({"cant find the template": copied, asked: {}, LEEDS: pointed})
    tell(consent(asker), "I live in Bath")
    tell(asker, "cant find the template", asked, LEEDS)
    assert texts(asker) == texts(asker, "current") == ["Based out of Leeds btw", "I live in Bath"]


def test_with_room_for_one_fact_the_model_is_shown_the_nearest(talker, model, monkeypatch):
    known = ["I play the cello", "I am based in Leeds", "I keep bees"]
    model.reader = noting({each: {} for each in known})
    tell(talker, *known)
    monkeypatch.setattr(readers, "_LABEL_TOKENS", 600)
    monkeypatch.setattr(readers, "prompt_budget", lambda info: 5000)
    tell(talker, "I am now based in York")
    shown = model.readings[-1]["messages"][-1]["content"]
    assert [each for each in known if each in shown] == ["I am based in Leeds"]


def test_a_fact_takes_no_name_from_another_message_of_its_batch(talker, model):
    told = "She is my manager"
    model.reader = noting({told: {"fact": "Priya is my manager"}})
    tell(talker, "Do you know Priya?", told)
    assert texts(talker) == [told]
