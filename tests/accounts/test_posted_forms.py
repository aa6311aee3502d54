"""A double click, a reload and a stale page."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from conversations.assistants.models import Assistant
from conversations.governance.retention import organisation_retention, set_retention
from conversations.models import Conversation
from knowledge.models import VerifiedAnswer
from ragchat.accounts import posted_forms, tokens
from ragchat.accounts.models import ApiToken, Group, Invitation
from ragchat.accounts.users import change_access
from ragchat.audit.models import AuditEntry
from tests.support.browsing import hidden_fields


@pytest.mark.parametrize(
    ("page", "action", "fields", "table"),
    [
        ("/people/", "/people/", {"role": "member"}, Invitation),
        ("/account/", "/account/tokens/", {"name": "Backups"}, ApiToken),
        ("/people/", "/people/groups/", {"name": "Sales"}, Group),
    ],
)
def test_a_form_that_is_sent_again_makes_nothing_more(office, page, action, fields, table):
    form = hidden_fields(office.get(page), "csrf") | fields
    office.post(action, form)
    again = office.post(action, form, follow=True)
    assert table.objects.count() == 1
    assert again.request["PATH_INFO"] == page and "not done again" in again.text

    if table is not Group:
        office.post(action, hidden_fields(office.get(page), "csrf") | fields)
        assert table.objects.count() == 2


def test_a_form_that_was_refused_can_be_sent_again(office):
    form = hidden_fields(office.get("/people/"), "csrf") | {"role": "king"}
    assert [office.post("/people/", form).status_code for _ in range(2)] == [200, 200]


@pytest.mark.both_profiles
def test_a_second_click_waits_for_the_first(browse, admin, monkeypatch):
    first, second = browse(admin), browse(admin)
    form = hidden_fields(first.get("/account/"), "csrf") | {"name": "Backups"}
    began, is_waited_for, issue = threading.Event(), threading.Event(), tokens.issue_token

    def slowly(*arguments):
        began.set()
        assert is_waited_for.wait(10)
        return issue(*arguments)

    def click():
        try:
            return first.post("/account/tokens/", form)
        finally:
            connection.close()

    monkeypatch.setattr(tokens, "issue_token", slowly)
    monkeypatch.setattr(posted_forms, "release_connection", is_waited_for.set)
    with ThreadPoolExecutor() as pool:
        clicked = pool.submit(click)
        assert began.wait(10)
        assert second.post("/account/tokens/", form).url == "/account/"
    assert "rc_" in clicked.result().text and ApiToken.objects.count() == 1


def test_a_stale_people_page_saves_only_what_was_changed(office, admin, make_user):
    person = make_user()
    address = f"/people/{person.pk}/access/"
    row = office.get("/people/").text.partition(address)[2].partition("</form>")[0]
    shown = dict(re.findall(r'name="(was-\w+)" value="(\w+)"', row))
    change_access(person, "member", False, admin)
    office.post(address, shown | {"role": "staff", "active": "on"})
    person.refresh_from_db()
    assert (person.role, person.is_active) == ("staff", False)


def test_so_does_a_stale_retention_page(office, admin):
    set_retention(None, admin, facts=10, traces=10)
    shown = hidden_fields(office.get("/admin/retention/"), "was-")
    boxes = {name[4:]: days for name, days in shown.items() if days != "None"}
    set_retention(None, admin, facts=500)
    office.post("/admin/retention/", shown | boxes | {"traces": 20})
    assert (organisation_retention().facts, organisation_retention().traces) == (500, 20)


def test_a_stale_assistant_is_replaced_only_on_purpose(office):
    assistant = Assistant.objects.create(name="Payroll", slug="payroll")
    address = f"/admin/assistants/assistant/{assistant.pk}/change/"
    mine = {"name": "Mine", "slug": "payroll"}
    shown = hidden_fields(office.get(address), "shown-at")
    assert office.post(address, shown | mine | {"name": "Theirs"}).status_code == 302
    refused = office.post(address, shown | mine)
    assert "changed after you opened it" in refused.text and 'value="Mine"' in refused.text
    assert Assistant.objects.get(pk=assistant.pk).name == "Theirs"
    assert office.post(address, hidden_fields(refused, "shown-at") | mine).status_code == 302


def test_so_is_a_stale_verified_answer(office):
    words = {"question": "When do we open?", "answer": "At nine."}
    office.post("/verified/new/", words)
    address = f"/verified/{VerifiedAnswer.objects.get().pk}/"
    shown = hidden_fields(office.get(address), "shown-at")
    assert office.post(address, shown | words | {"answer": "At ten."}).status_code == 302
    assert "changed after you opened it" in office.post(address, shown | words).text
    assert VerifiedAnswer.objects.get().answer == "At ten."


def test_a_dry_run_previews_the_days_that_were_typed(browse, admin, member, pass_time):
    member.start()
    pass_time(days=10)
    office = browse(admin)
    shown, entries = (
        hidden_fields(office.get("/admin/retention/"), "was-"),
        AuditEntry.objects.count(),
    )
    page = office.post("/admin/retention/", shown | {"conversations": 3, "dry-run": ""}).text
    assert "<dt>Conversations</dt><dd>1</dd>" in page
    assert organisation_retention().conversations is None and Conversation.objects.exists()
    assert AuditEntry.objects.count() == entries
