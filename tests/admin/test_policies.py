import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from conversations.governance.models import Retention, Wording
from conversations.governance.retention import organisation_retention
from conversations.governance.wording import current_wording
from conversations.models import Conversation
from ragchat.audit.models import AuditEntry
from tests.support.browsing import hidden_fields
from tests.support.clients import expect
from tests.support.jobs import sweep

DEFAULTS = {"temporary_conversations": 1, "traces": 30}


def test_a_shorter_period_is_counted_confirmed_and_can_be_undone_for_a_day(
    office, browse, subject, pass_time
):
    page, typo = "/admin/retention/", DEFAULTS | {"conversations": 3}
    Retention.objects.update(conversations=60)
    pass_time(days=5)
    asked = office.post(page, typo).text
    assert "<dt>Conversations</dt><dd>1</dd>" in asked and "instead of 60 days" in asked
    assert organisation_retention().conversations == 60

    office.post(page, typo | {"post": "yes"})
    assert "3 days, from " in browse(subject.user).get("/privacy/").text
    pass_time(hours=23)
    sweep()
    office.post(f"{page}run/")
    call_command("purge", stdout=(said := io.StringIO()))
    assert "A shorter period waits" in said.getvalue() and subject.user.conversations.exists()
    assert "Undone" in office.post(f"{page}undo/", follow=True).text
    pass_time(days=2)
    sweep()
    assert organisation_retention().conversations == 60 and subject.user.conversations.exists()

    office.post(page, typo | {"post": "yes"})
    pass_time(hours=25)
    assert office.post(f"{page}undo/").status_code == 409
    sweep()
    assert not subject.user.conversations.exists()


def test_the_audit_log_is_shortened_on_the_same_terms(office, subject, pass_time):
    entries, shorter = AuditEntry.objects.count(), DEFAULTS | {"audit_entries": 1}
    pass_time(days=2)
    asked = office.post("/admin/retention/", shorter).text
    assert f"<dt>Audit entries</dt><dd>{entries}</dd>" in asked
    office.post("/admin/retention/", shorter | {"post": "yes"})
    sweep()
    assert AuditEntry.objects.filter(number=1).exists()
    pass_time(hours=25)
    sweep()
    assert not AuditEntry.objects.filter(number__lte=entries).exists()


def test_a_dry_run_shows_what_a_run_then_erases(office, subject):
    old = Conversation.objects.filter(pk=subject.conversation)
    long_ago = timezone.now() - timedelta(days=30_000)
    old.update(created_at=long_ago, updated_at=long_ago)
    Retention.objects.update(conversations=28_000)
    assert office.post("/admin/retention/", DEFAULTS | {"conversations": 29_000}).status_code == 302
    assert organisation_retention().conversations == 29_000

    shown = hidden_fields(office.get("/admin/retention/"), "was-")
    untouched = shown | {name[4:]: days for name, days in shown.items() if days != "None"}
    dry = office.post("/admin/retention/", untouched | {"dry-run": ""}).url
    gone = "<dt>Conversations</dt><dd>1</dd>"
    assert gone in office.get(dry).text and old.exists()
    real = office.post("/admin/retention/run/").url
    assert gone in office.get(real).text and not old.exists()
    past = office.get("/admin/retention/").text
    assert dry in past and real in past


@pytest.mark.parametrize("days", ["0", "-1", "1.5", "soon", "36501"])
def test_days_that_make_no_sense_are_refused(office, days):
    response = office.post("/admin/retention/", DEFAULTS | {"conversations": days})
    assert response.status_code == 400 and "field-error" in response.text
    assert organisation_retention().conversations is None


def test_new_wording_asks_again_and_the_old_cannot_be_edited(office, subject):
    old, add = current_wording(), "/admin/governance/wording/add/"
    assert "is the wording in force" in office.post(add, {"text": old.text}).text
    assert office.post(add, {"text": "\x07"}).status_code == 200
    assert expect(subject.client.get("me/consent/"))["memory"] == "on"

    listed = office.post(add, {"text": "We keep <facts>."}, follow=True).text
    assert "We keep &lt;facts&gt;." in listed and current_wording().text == "We keep <facts>."
    assert expect(subject.client.get("me/consent/"))["memory"] == "paused"

    edit = office.post(f"/admin/governance/wording/{old.pk}/change/", {"text": "Changed"})
    assert edit.status_code == 403 and Wording.objects.get(pk=old.pk).text == old.text
    office.post(add, {"text": old.text})
