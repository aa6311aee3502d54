import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction

from conversations.answering.questions import store_question
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllTurns
from conversations.history.conversations import start_conversation
from knowledge.library.documents import add_document, retry_document
from knowledge.models import Document
from ragchat.accounts import invitations, tokens, users
from ragchat.audit.ledger import advance_head, read_head
from ragchat.audit.log import record, verify
from ragchat.audit.models import AppendOnly, AuditEntry, AuditHead
from ragchat.audit.seals import BrokenLog
from tests.support.fixtures import PASSWORD


def test_every_governed_action_is_logged_with_who_did_it(make_user, undone):
    admin = make_user("admin")
    start = AuditHead.objects.get().number
    invitations.withdraw_invitation(
        invitations.find_invitation(invitations.invite("staff", admin)), admin
    )
    user = users.add_user(users.new_user("audited"), "member", admin)
    users.change_access(user, "staff", True, admin)
    users.set_password(user, PASSWORD, user)
    tokens.issue_token(user, "CI")
    tokens.revoke_token(user.tokens.get())
    add_document("audited.txt", ContentFile(b"One."), user)
    document, _ = add_document("audited.txt", ContentFile(b"Two."), user)
    Document.objects.update(status="failed")
    retry_document(document, user)
    conversation = start_conversation(user)
    question = store_question(user, conversation.pk, "Hello").question
    for target in (document, question, AllTurns(conversation), conversation, user):
        erase(target, admin, preview=True)
        erase(target, admin)
    # On SQLite the check for leftovers waits for a commit, which this test never makes.
    logged = AuditEntry.objects.filter(number__gt=start).exclude(action="erasure.checked")
    entries = list(logged.order_by("number"))
    by = {admin.pk: "admin", user.pk: "user"}
    assert [f"{by[entry.actor_id]}: {entry.action}" for entry in entries] == [
        "admin: invitation.made",
        "admin: invitation.withdrawn",
        "admin: user.created",
        "admin: user.access_changed",
        "user: user.password_changed",
        "user: token.issued",
        "user: token.revoked",
        "user: document.added",
        "user: document.replaced",
        "user: document.retried",
        "admin: document.erased",
        "admin: turn.erased",
        "admin: conversation.cleared",
        "admin: conversation.erased",
        "admin: user.erased",
    ]
    assert (entries[-1].subject_id, entries[-1].details) == (user.pk, {"accounts": 1, "keys": 1})
    assert verify() == AuditEntry.objects.count()


def test_writers_at_once_make_one_whole_chain(store):
    def write(_):
        with closing(connection):
            return [record("test.happened", None, None) for _ in range(10)]

    count, before = verify(), record("test.happened", None, None)
    with ThreadPoolExecutor(4) as threads:
        numbers = sorted(number for some in threads.map(write, range(4)) for number in some)
    assert numbers == list(range(before + 1, before + 41))
    assert verify() == count + 41
    assert read_head().number == before + 40


@pytest.mark.parametrize(
    "change",
    [
        {"action": "test.other"},
        {"actor_id": None},
        {"subject_id": uuid.UUID(int=1)},
        {"at": "2020-01-01T00:00Z"},
        {"details": {"count": 9}},
        {"seal": "é"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_an_altered_entry_is_named(last, change):
    AuditEntry.objects.filter(number=last - 1).update(**change)
    with pytest.raises(BrokenLog, match=f"Entry {last - 1} was altered"):
        verify()


@pytest.mark.parametrize("from_the_end", [0, 1])
def test_a_missing_entry_is_named(last, from_the_end):
    AuditEntry.objects.filter(number=last - from_the_end).delete()
    with pytest.raises(BrokenLog, match=f"Entry {last - from_the_end} is missing"):
        verify()


@pytest.mark.parametrize(
    "hide",
    [
        lambda last: AuditHead.objects.update(number=last - 1),
        lambda _: AuditHead.objects.all().delete(),
    ],
    ids=["renumbered", "deleted"],
)
def test_changing_the_head_does_not_hide_a_missing_end(last, hide):
    AuditEntry.objects.filter(number=last).delete()
    hide(last)
    with pytest.raises(BrokenLog, match=f"Entry {last} is missing"):
        verify()


@pytest.mark.parametrize("later_writes", [0, 1, 5])
def test_a_cut_tail_is_noticed_even_with_the_head_set_back(store, later_writes):
    kept, *_ = [record("test.happened", None, None) for _ in range(3)]
    with transaction.atomic():
        AuditEntry.objects.filter(number__gt=kept).delete()
        AuditHead.objects.update(number=kept, seal=AuditEntry.objects.get(number=kept).seal)
        for _ in range(later_writes):
            assert record("test.happened", None, None) > kept + 2
        with pytest.raises(BrokenLog, match=f"Entry {kept + 1} is missing"):
            verify()
        transaction.set_rollback(True)


def test_the_ledger_follows_commits_only_and_never_goes_back(store):
    number = record("test.happened", None, None)
    head = read_head()
    assert (head.number, head.seal) == (number, AuditEntry.objects.get(number=number).seal)
    with transaction.atomic():
        record("test.happened", None, None)
        transaction.set_rollback(True)
    advance_head(number - 1, "0" * 64)
    assert read_head() == head


def test_an_entry_cannot_be_saved_over_or_deleted(last):
    entry = AuditEntry.objects.get(number=last)
    for change in (entry.save, entry.delete):
        with pytest.raises(AppendOnly):
            change()
    with pytest.raises(IntegrityError), transaction.atomic():
        AuditEntry(number=last, at=entry.at, action="test.other").save()


def test_the_command_names_the_bad_entry(store):
    entry = AuditEntry.objects.filter(number=record("test.happened", None, None))
    entry.update(action="test.other")
    with pytest.raises(CommandError, match=f"Entry {entry.get().number} was altered."):
        call_command("audit", "verify")
