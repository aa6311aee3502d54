import re

import pytest

from conversations.doors.admin import erasing
from conversations.governance.access_reasons import start_look
from conversations.governance.models import Hold
from conversations.memory.models import Fact
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User
from ragchat.audit.models import AuditEntry
from tests.scripted_model import Reply
from tests.support.remembering import consent
from tests.support.traces import tables_holding

CONFIRMED = {"post": "yes"}
CLEAN = "The check for leftovers found none."


def counts(page):
    found = re.findall(r"<div><dt>(.*?)</dt><dd>(\d+)</dd>", page)
    return {kind.lower().replace(" ", "_"): int(count) for kind, count in found}


@pytest.mark.parametrize("kind", ["account", "conversation", "turn", "fact", "memory"])
def test_a_delete_is_previewed_then_erased_with_a_receipt(office, admin, subject, kind):
    chat = f"{subject.page}conversations/{subject.conversation}/"
    address, model, key, action = {
        "account": (subject.page, User, subject.user.pk, "user.erased"),
        "conversation": (chat, Conversation, subject.conversation, "conversation.erased"),
        "turn": (f"{chat}turns/{subject.turns[0]}/", Turn, subject.turns[0], "turn.erased"),
        "fact": (f"/admin/memory/fact/{subject.fact}/", Fact, subject.fact, "memory.forgotten"),
        "memory": (f"{subject.page}memory/", Fact, subject.fact, "memory.erased"),
    }[kind]
    preview = office.get(f"{address}delete/").text
    assert counts(preview)["facts"] == 1 and model.objects.filter(pk=key).exists()

    receipt = office.post(f"{address}delete/", CONFIRMED).text
    assert not model.objects.filter(pk=key).exists()
    entry = AuditEntry.objects.get(actor_id=admin.pk, action=action)
    assert counts(receipt) == counts(preview) == entry.details
    assert entry.seal in receipt and CLEAN in receipt
    assert subject.marker not in preview + receipt


def test_an_erased_name_is_in_no_table(office, subject):
    assert tables_holding(subject.user.username) == {"accounts_user"}
    office.post(f"{subject.page}delete/", CONFIRMED)
    assert tables_holding(subject.user.username) == set()
    assert office.post(f"{subject.page}delete/", CONFIRMED).status_code == 404


def test_the_bulk_delete_erases_what_was_selected_and_no_more(office, make_subject):
    *chosen, other = make_subject(), make_subject(), make_subject()
    form = {"action": "delete_selected", "_selected_action": [each.fact for each in chosen]}
    facts = Fact.objects.filter(owner__in=[each.user for each in (*chosen, other)])
    office.post("/admin/memory/fact/", form | {"index": 0})
    assert facts.count() == 3
    assert office.post("/admin/memory/fact/", form | CONFIRMED).text.count(CLEAN) == 2
    assert [fact.owner for fact in facts] == [other.user]

    form["_selected_action"] = [each.user.pk for each in chosen]
    assert office.post("/admin/accounts/user/", form | CONFIRMED).text.count(CLEAN) == 2
    assert not User.objects.filter(pk__in=form["_selected_action"]).exists()


def test_a_selection_that_is_too_large_or_no_id_is_refused(office, make_user, monkeypatch):
    monkeypatch.setattr(erasing, "MOST_SELECTED", 1)
    people = [make_user().pk, make_user().pk]
    for chosen, words in ((people, "at most 1"), (["nonsense"], "not an id")):
        form = {"action": "delete_selected", "_selected_action": chosen}
        response = office.post("/admin/accounts/user/", form | CONFIRMED)
        assert response.status_code == 400 and words in response.text
    assert User.objects.filter(pk__in=people).count() == 2


def test_the_last_admin_stays(office, admin):
    others = User.objects.filter(role="admin", is_active=True).exclude(pk=admin.pk)
    others = User.objects.filter(pk__in=list(others.values_list("pk", flat=True)))
    address = f"/admin/accounts/user/{admin.pk}/delete/"
    others.update(is_active=False)
    try:
        preview, refusal = office.get(address).text, office.post(address, CONFIRMED)
    finally:
        others.update(is_active=True)
    assert "This is the last admin" in preview and "Erase for good" not in preview
    assert refusal.status_code == 409 and User.objects.filter(pk=admin.pk).exists()


def test_an_admin_who_erases_themselves_gets_the_receipt(office, admin, make_user):
    make_user("admin")
    assert CLEAN in office.post(f"/admin/accounts/user/{admin.pk}/delete/", CONFIRMED).text
    assert office.get("/admin/").url.startswith("/sign-in/")


def test_a_hold_puts_erasure_off_until_it_is_lifted(office, subject):
    office.post(f"{subject.page}hold/")
    assert "Under a legal hold" in office.get(subject.page).text
    assert subject.user.username in office.get("/admin/accounts/user/?standing=held").text
    receipt = office.post(f"{subject.page}delete/", CONFIRMED).text
    assert "Kept under a legal hold" in receipt and CLEAN not in receipt

    assert counts(office.get(f"{subject.page}hold/lift/").text)["accounts"] == 1
    assert Hold.objects.filter(owner=subject.user).exists()
    assert CLEAN in office.post(f"{subject.page}hold/lift/", CONFIRMED).text
    assert not User.objects.filter(pk=subject.user.pk).exists()


def test_a_preview_lists_redactions_only_once_a_reason_is_given(
    office, admin, subject, model_server, model
):
    asker = consent(subject.client.on(model_server))
    sentence = f"Your boat is called {subject.marker}."
    model.script(Reply(f"{sentence} Happy sailing."))
    asker.ask(asker.start(), "What is my boat called?")
    address = f"/admin/memory/fact/{subject.fact}/delete/"
    closed = office.get(address).text
    assert "Sentences that repeat it" in closed and subject.marker not in closed
    start_look(subject.user, admin, "An erasure request", "content")
    assert sentence in office.get(address).text
    assert AuditEntry.objects.filter(actor_id=admin.pk, details__what="conversations").count() == 1
