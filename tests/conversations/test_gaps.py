import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from conversations.governance.models import Erasure
from conversations.models import SentQuestion, Turn
from ragchat.audit.log import record, verify
from ragchat.audit.models import AuditEntry
from tests.support.clients import expect
from tests.support.exports import export_of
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
    conversation, answer = ask(member, f"Do you ship to Peru, {marker}?")
    for _ in range(2):
        expect(member.post(f"{answer}send/"))
    (question,) = sent(staff)
    assert question == {
        "id": str(SentQuestion.objects.get().pk),
        "text": f"Do you ship to Peru, {marker}?",
        "sent_on": timezone.localdate().isoformat(),
        "handled": False,
        "report": None,
        "reply": "",
        "group": question["id"],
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


def test_sending_and_taking_back_leave_nothing_that_names_the_sender(shop, staff, member, settings):
    answer, entries = ask(member)[1], AuditEntry.objects.count()
    expect(member.post(f"{answer}send/"))
    row = SentQuestion.objects.get()
    assert expect(member.delete(f"{answer}send/"))["audit_entry"] is None
    assert AuditEntry.objects.count() == entries and not Erasure.objects.exists()
    lines = "".join(each.read_text() for each in settings.LEDGER_DIR.glob("*.jsonl")).splitlines()
    (line,) = [each for each in lines if "taken_back" in each]
    assert str(row.pk) in line
    assert str(member.user.pk) not in line and str(row.question_id) not in line


def test_no_erasure_tells_an_admin_who_had_sent_a_question(shop, office, member):
    chats = [ask(member) for _ in range(2)]
    for _, answer in chats:
        expect(member.post(f"{answer}send/"))
    receipt = expect(member.delete(chats[0][0]))
    assert receipt["erased"]["sent_questions"] == 1
    erase_account = f"/admin/accounts/user/{member.user.pk}/delete/"
    for page in (office.get(erase_account), office.post(erase_account, {"post": "yes"})):
        assert "<dt>Turns</dt>" in page.text and "Sent questions" not in page.text
    assert "sent_questions" not in str(list(AuditEntry.objects.values("details")))


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_the_first_releases_entries_are_withheld_and_still_verified(office, member):
    sender = member.user.pk
    record("question.sent", sender, uuid4())
    record("question.taken_back", sender, uuid4(), sent_questions=1)
    record("conversation.erased", sender, uuid4(), sent_questions=1, turns=2)
    for address in ("", "audit/", f"audit/?person={sender}", "audit/export/"):
        shown = b"".join(office.get(f"/admin/{address}")).decode()
        assert "conversation.erased" in shown
        assert not re.search(r"question\.sent|taken_back|sent_questions", shown), address
    assert verify() == AuditEntry.objects.count()
    assert "question.sent" in str(export_of(member).rows("audit"))


def test_the_page_does_not_show_in_which_order_a_days_questions_came(shop, staff, browse, member):
    for number in range(2):
        expect(member.post(f"{ask(member, f'Do you ship to Peru{number}?')[1]}send/"))
    noon, shown = timezone.now().replace(hour=12), []
    for rows in (SentQuestion.objects.order_by("pk"), SentQuestion.objects.order_by("-pk")):
        for minute, row in enumerate(rows):
            SentQuestion.objects.filter(pk=row.pk).update(created_at=noon.replace(minute=minute))
        shown.append(re.findall(r"Peru\d", browse(staff.user).get("/gaps/").text))
    assert shown[0] == shown[1] != []
