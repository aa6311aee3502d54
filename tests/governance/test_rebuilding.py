"""When an erasure has SQLite's file rebuilt, which makes every writer wait."""

from django.db import connection

from conversations.governance.erasure import leftovers, removal
from conversations.governance.erasure.erasing import erase, finish_interrupted
from conversations.governance.models import Erasure
from tests.support.remembering import unqueued


def rebuilds():
    with connection.cursor() as cursor:
        return cursor.execute("PRAGMA schema_version").fetchone()[0]


def test_what_the_check_cannot_see_is_cleared_by_a_rebuild(make_user, add_documents, monkeypatch):
    user, (document,) = make_user(), add_documents({"note.txt": "A note."}).values()
    monkeypatch.setattr(removal, "_MOST_MARKS", 1)
    for target in (document, unqueued(user, "Hello", "Yes."), user):
        before = rebuilds()
        erase(target, None)
        assert rebuilds() > before, target


def test_a_large_file_is_rebuilt_later_and_once_for_all(make_user, monkeypatch):
    monkeypatch.setattr(leftovers, "_QUICK_BYTES", 0)
    monkeypatch.setattr(removal, "_MOST_MARKS", 1)
    user, before = make_user(), rebuilds()
    for _ in range(2):
        assert "within a day" in erase(unqueued(user, "Hello", "Yes."), user).note
    finish_interrupted()
    waiting = Erasure.objects.filter(owner_id=user.pk)
    assert rebuilds() == before and waiting.count() == 2
    waiting.filter(pk=waiting.earliest("requested_at").pk).update(lease_until=None)
    finish_interrupted()
    assert not waiting.exists()
    assert rebuilds() == before + 1
