from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.governance.holds import place_hold
from conversations.governance.models import ErasureCheck
from ragchat.audit.models import AuditEntry
from ragchat.audit.retention import purge_entries
from tests.admin.test_erasing import CLEAN, CONFIRMED, counts
from tests.support.browsing import hidden_fields
from tests.support.clients import expect

pytestmark = pytest.mark.both_profiles


def test_a_member_opens_their_receipt_again_and_no_other_member_can(
    browse, make_user, office, subject
):
    receipt = expect(subject.client.delete(f"conversations/{subject.conversation}/"))
    address, own = f"/privacy/receipts/{receipt['audit_entry']}/", browse(subject.user)
    assert address in own.get("/privacy/receipts/").text
    for page in (own.get(address).text, office.get(address.replace("privacy", "admin")).text):
        assert counts(page) == receipt["erased"] and CLEAN in page and receipt["note"] in page
        assert subject.marker not in page
    other = browse(make_user("staff"))
    assert other.get(address).status_code == 404
    assert address not in other.get("/privacy/receipts/").text

    purge_entries(timezone.now() + timedelta(days=1), ())
    assert own.get(address).status_code == 404 and not ErasureCheck.objects.exists()


def test_erase_for_good_twice_leads_to_the_same_receipt(office, subject):
    address = f"{subject.page}delete/"
    form = hidden_fields(office.get(address), "csrf") | CONFIRMED
    first, second = office.post(address, form), office.post(address, form, follow=True)
    entry = AuditEntry.objects.get(action="user.erased")
    assert counts(first.text) == counts(second.text) == entry.details
    assert entry.seal in second.text and str(subject.user.pk) in second.text
    assert subject.user.username in first.text and subject.user.username not in second.text
    assert second.request["PATH_INFO"] in office.get("/admin/receipts/").text


def test_a_selection_has_one_receipt_and_each_person_sees_their_part(office, browse, make_subject):
    subjects = [make_subject(), make_subject()]
    form = hidden_fields(office.get("/admin/memory/fact/"), "csrf") | CONFIRMED
    form |= {"action": "delete_selected", "_selected_action": [each.fact for each in subjects]}
    office.post("/admin/memory/fact/", form)
    assert office.post("/admin/memory/fact/", form, follow=True).text.count(CLEAN) == 2
    assert browse(subjects[0].user).get("/privacy/receipts/").text.count("Chosen memories") == 1


def test_a_receipt_under_a_hold_does_not_say_erased(browse, admin, subject):
    place_hold(subject.user, admin)
    receipt = expect(subject.client.delete(f"conversations/{subject.conversation}/"), 202)
    page = browse(subject.user).get(f"/privacy/receipts/{receipt['audit_entry']}/").text
    assert "Kept under a legal hold" in page and CLEAN not in page


def test_no_receipt_tells_who_sent_a_question(office, member):
    chat = member.start()
    send = f"conversations/{chat}/turns/{member.ask(chat, 'Do we ship to Peru?')['id']}/send/"
    expect(member.post(send))
    assert expect(member.delete(send))["erased"] == {"sent_questions": 1}
    assert not ErasureCheck.objects.exists()

    expect(member.post(send))
    entry = expect(member.delete(f"conversations/{chat}/"))["audit_entry"]
    for address in ("/admin/receipts/", f"/admin/receipts/{entry}/"):
        assert "sent questions" not in office.get(address).text.lower()
