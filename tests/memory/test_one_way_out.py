"""What waits, was rejected, corrected, expired or purged is used in no other conversation."""

from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.governance.models import Retention
from conversations.governance.retention import apply_retention
from conversations.memory.models import Fact
from conversations.models import Turn
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.remembering import ask_anew, consent, every_way_out, facts, noting, tell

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
