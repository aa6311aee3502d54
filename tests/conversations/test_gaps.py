from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.models import SentQuestion, Turn
from tests.support.clients import expect
from tests.support.shop import UNANSWERABLE
from tests.support.traces import new_marker, tables_holding


@pytest.fixture(autouse=True)
def no_sent_questions(store):
    SentQuestion.objects.all().delete()


def ask(client, question=UNANSWERABLE):
    """Returns the addresses of the conversation and of the answer."""
    conversation = client.start()
    answer = client.ask(conversation, question)["id"]
    return f"conversations/{conversation}/", f"conversations/{conversation}/turns/{answer}/"


def sent(staff, **query):
    return expect(staff.get("gaps/questions/", params=query))["results"]


def test_declined_questions_are_counted_once_beside_all_questions(shop, staff, member):
    expect(member.post(f"{ask(member)[1]}retry/"), 201)
    ask(member, "How long do refunds take?")
    clarifying = ask(member)[1].split("/")[-2]
    Turn.objects.filter(pk=clarifying).update(mode="clarifying")
    then = timezone.now() - timedelta(days=9)
    member.user.turns.update(created_at=then)
    monday = then.date() - timedelta(days=then.weekday())
    for by, start in (("day", then.date()), ("week", monday)):
        periods = expect(staff.get("gaps/", params={"by": by}))["results"]
        assert {"start": start.isoformat(), "questions": 3, "declined": 1} in periods
    assert sent(staff) == []


def test_staff_read_a_sent_question_without_its_asker_until_it_is_taken_back(shop, staff, member):
    marker = new_marker()
    conversation, answer = ask(member, f"Do you ship to {marker}?")
    for _ in range(2):
        expect(member.post(f"{answer}send/"))
    (question,) = sent(staff)
    assert question == {
        "id": str(SentQuestion.objects.get().pk),
        "text": f"Do you ship to {marker}?",
        "sent_on": timezone.localdate().isoformat(),
        "handled": False,
    }
    assert not tables_holding(marker)
    turns = expect(member.get(f"{conversation}turns/"))["results"]
    assert [turn["sent_to_team"] for turn in turns] == [False, True]
    assert expect(member.post(f"{answer}retry/"), 201)["sent_to_team"]
    assert expect(member.delete(f"{answer}send/"))["erased"] == {"sent_questions": 1}
    assert sent(staff) == []


def test_only_the_asker_sends_and_only_what_was_declined(shop, staff, member):
    assert staff.post(f"{ask(member)[1]}send/").status_code == 404
    assert member.post(f"{ask(member, 'How long do refunds take?')[1]}send/").status_code == 409
    assert sent(staff) == []


def test_a_handled_question_leaves_the_open_list(shop, staff, member):
    member.post(f"{ask(member)[1]}send/")
    handled = expect(staff.patch(f"gaps/questions/{sent(staff)[0]['id']}/", json={"handled": True}))
    assert (sent(staff), sent(staff, handled="true")) == ([], [handled])


def test_a_sent_question_goes_with_either_turn_its_conversation_or_its_account(shop, staff, member):
    for erased in ("question", "answer", "conversation", "account"):
        conversation, answer = ask(member)
        member.post(f"{answer}send/")
        question = f"{conversation}turns/{SentQuestion.objects.get().question_id}/"
        addresses = {"question": question, "answer": answer, "conversation": conversation}
        receipt = expect(member.delete(addresses.get(erased, "me/")))["erased"]
        assert (receipt["sent_questions"], sent(staff)) == (1, []), erased
