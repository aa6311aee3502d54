"""One store is used, backed up while it runs, and used further. The tests then restore that."""

import re
import shutil
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from tests.backup.stores import contents
from tests.support.browsing import signed_in
from tests.support.clients import Client, expect
from tests.support.fixtures import PASSWORD
from tests.support.remembering import consent, facts, texts
from tests.support.services import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.both_profiles]

RETURNS = b"Kettles may be returned within 45 days. The form for that is RX-2041."
PARKING = b"Visitors park on level three of the garage."
LAST_WORDS = "How long may kettles be returned? Привет 🙂"


def settle(admin):
    wait_until(lambda: not expect(admin.get("status/"))["pending_jobs"], 120, "the jobs")


def said(client, message):
    conversation = client.start()
    client.ask(conversation, message)
    return conversation


@pytest.fixture(scope="module")
def past(new_store, tmp_path_factory):
    store, backup = new_store(), tmp_path_factory.mktemp("backups") / "monday.zip"
    options = ["--token", "--password-stdin"]
    tokens = {
        name: store.run("adduser", name, "--role", role, *options, stdin=PASSWORD).stdout.split()[
            -1
        ]
        for name, role in [("admin", "admin"), ("stays", "member"), ("leaves", "member")]
    }
    with store.serving() as server:
        admin, stays, leaves = (Client(server, token) for token in tokens.values())
        browser = signed_in(server, SimpleNamespace(username="stays"))
        assert browser.get("/account/").status_code == 200
        admin.add("returns.txt", RETURNS)
        said(consent(stays), "I live in Lisbon.")
        said(stays, "I work as a nurse.")
        said(leaves, "Where is the form?")
        regretted = said(stays, "What is the form called?")
        settle(admin)
        kept = said(stays, LAST_WORDS)
        made = store.run("backup", backup)
        old_ledger = shutil.copytree(store.data / "ledger", tmp_path_factory.mktemp("old") / "copy")
        turns, known = stays.turns(kept), texts(stays)
        refused = [store.refusal("restore", backup)]
        refused += [store.refusal("rotatekey", "--new-key", "/dev/stdin", stdin="n" * 32)]

        (fact,) = [fact for fact in facts(stays) if "Lisbon" in fact["text"]]
        expect(stays.delete(f"memories/{fact['id']}/"))
        expect(stays.delete(f"conversations/{regretted}/"))
        expect(leaves.delete("me/"))
        admin.add("parking.txt", PARKING)
        settle(admin)
    return SimpleNamespace(**locals())


def check_it_is_whole(past, store):
    """With the erasures replayed."""
    with store.serving() as server:
        admin, stays, leaves = (Client(server, token) for token in past.tokens.values())
        assert leaves.get("conversations/").status_code == 401
        assert stays.get(f"conversations/{past.regretted}/turns/").status_code == 404
        assert texts(stays) == [text for text in past.known if "Lisbon" not in text] != []
        assert stays.turns(past.kept) == past.turns
        for query in ("RX-2041", "Can I send back a water boiler?"):
            assert stays.search(query)[0]["filename"] == "returns.txt"
        assert store.uploads() == [RETURNS]
        assert past.browser.get(f"{server.url}/account/").status_code == 302
        # New rows need new numbers.
        assert admin.add("parking.txt", PARKING)["status"] == "ready"
        assert "level three" in stays.ask(past.kept, "Where do visitors park?")["content"]
    store.run("audit", "verify")


def test_a_backup_is_private_and_says_what_it_leaves_out(past):
    assert "The master key and the ledger are not in it" in past.made.stdout
    assert past.backup.stat().st_mode & 0o777 == 0o600
    assert list(past.backup.parent.iterdir()) == [past.backup]
    with ZipFile(past.backup) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert RETURNS in everything
    for secret in (past.store.key, "Lisbon", past.browser.cookies["ragchat_session"]):
        assert secret.encode() not in everything


def test_a_running_store_is_not_restored_over_or_given_a_new_key(past):
    assert all("ragchat is running on this store" in words for words in past.refused)


@pytest.mark.parametrize("ledger", ["old", "lost"])
def test_on_a_new_machine_it_asks_about_the_ledger_and_has_the_last_write(past, new_store, ledger):
    store = new_store(past.store.key)
    if ledger == "old":
        shutil.copytree(past.old_ledger, store.data / "ledger")
    asked = store.attempt("restore", past.backup)
    assert asked.returncode == 1 and "Nothing was changed" in asked.stderr
    assert re.search(r"last known to be current at [\d-]+ [\d:]+ UTC", asked.stdout)
    store.run("restore", past.backup, stdin="yes\n")
    names, turns = store.read(
        "[[each.username for each in User.objects.all()], [t.content for t in Turn.objects.all()]]"
    )
    assert LAST_WORDS in turns
    assert "leaves" in names
    # That the ledger has followed the store since makes it no better.
    assert "started afresh or put back" in store.attempt("restore", past.backup).stdout


def test_an_old_backup_does_not_bring_back_what_was_erased(past):
    last = past.store.read("AuditHead.objects.get().number")
    assert "ledger is current" in past.store.run("restore", "--yes", past.backup).stdout
    check_it_is_whole(past, past.store)
    number, details = past.store.read(
        "AuditEntry.objects.values_list('number', 'details').get(action='store.restored')"
    )
    backed_up = len(contents(past.backup)["tables/audit.AuditEntry.jsonl"])
    assert (number, details["entries_lost"]) == (last + 1, last - backed_up)
    assert last > backed_up


def test_a_restore_that_dies_before_the_replay_is_finished_by_the_next_start(past, new_store):
    store = new_store(past.store.key)
    shutil.copytree(past.store.data / "ledger", store.data / "ledger")
    died = store.python(f"""
        import os
        from django.core.management import call_command
        from ragchat.backup import finishing
        finishing.replay_erasures = lambda: os._exit(9 if User.objects.count() == 3 else 1)
        call_command("restore", "--yes", "{past.backup}")
    """)
    assert died.returncode == 9, died.stderr
    assert store.read("sorted(each.username for each in User.objects.all())") == ["admin", "stays"]
    assert store.uploads() == [RETURNS]
    assert not list(store.data.glob("restoring-*"))


@pytest.mark.server_profile  # it needs both databases
def test_each_profile_restores_the_others_backup(past, new_store, tmp_path):
    backup = past.backup
    for embedded in (True, False):
        store = new_store(past.store.key, embedded)
        store.run("restore", "--yes", backup)
        store.run("backup", backup := tmp_path / f"{embedded}.zip")
        before, after = contents(past.backup), contents(backup)
        assert before.keys() == after.keys()
        changed = {name for name in before if before[name] != after[name]}
        assert changed == {
            f"tables/audit.{name}.jsonl" for name in ("AuditEntry", "AuditHead", "Store")
        }
    # Both now come from the other profile, and are given the ledger.
    for embedded, backup in [(True, past.backup), (False, tmp_path / "True.zip")]:
        store = new_store(past.store.key, embedded)
        shutil.copytree(past.store.data / "ledger", store.data / "ledger")
        store.run("restore", "--yes", backup)
        check_it_is_whole(past, store)
