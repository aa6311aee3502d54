from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.governance.models import Retention, Wording
from conversations.governance.retention import organisation_retention
from conversations.governance.wording import current_wording
from conversations.models import Conversation
from tests.support.clients import expect

DEFAULTS = {"temporary_conversations": 1, "traces": 30}


@pytest.fixture(autouse=True)
def default_retention_again(store):
    yield
    Retention.objects.filter(owner=None).update(conversations=None, **DEFAULTS)


def test_a_dry_run_shows_what_a_run_then_erases(office, subject):
    old = Conversation.objects.filter(pk=subject.conversation)
    long_ago = timezone.now() - timedelta(days=30_000)
    old.update(created_at=long_ago, updated_at=long_ago)
    assert office.post("/admin/retention/", DEFAULTS | {"conversations": 29_000}).status_code == 302
    assert organisation_retention().conversations == 29_000

    dry, gone = office.post("/admin/retention/dry-run/").url, "<dt>Conversations</dt><dd>1</dd>"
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
