"""A store knows its own ledger and data folder."""

import re
import shutil

import pytest

from tests.backup.stores import contents

pytestmark = [pytest.mark.slow, pytest.mark.both_profiles]

START = ("audit", "verify")
REVOKE = """
    from ragchat.accounts.tokens import revoke_token
    from ragchat.startup import open_store
    open_store()
    revoke_token(ApiToken.objects.get())
"""
ERASE_BOB = """
    from conversations.governance.erasure.erasing import erase
    erase(User.objects.get(username="bob"), None)
"""
UNDER_ANOTHER_SERVER = """
    import asyncio
    from ragchat.asgi import application
    asyncio.run(application({"type": "http", "path": "/healthz"}, None, None))
"""


@pytest.fixture
def site(new_store):
    store = new_store()
    store.run("adduser", "ada", "--token")
    return store


def test_no_process_starts_with_another_ledger(site, new_store, tmp_path):
    other = new_store(embedded=True)
    other.run("adduser", "bob")
    copy = shutil.copytree(site.data / "ledger", tmp_path / "copy")
    for command, folder, words in [
        (["serve", "--port", "0"], tmp_path / "empty", "This store's ledger is"),
        (["migrate"], other.data / "ledger", "belongs to another store"),
        (["adopt", "--yes"], other.data / "ledger", "belongs to another store"),
        (START, copy, "rename or remove the old one"),
    ]:
        assert words in site.refusal(*command, RAGCHAT_LEDGER_DIR=str(folder))
    served = site.python(UNDER_ANOTHER_SERVER, RAGCHAT_LEDGER_DIR=str(tmp_path / "empty"))
    assert "This store's ledger is" in served.stderr

    assert site.python(REVOKE).returncode == 0
    moved = shutil.move(site.data / "ledger", tmp_path / "moved")
    assert "is an old copy" in site.refusal(*START, RAGCHAT_LEDGER_DIR=str(copy))
    site.run(*START, RAGCHAT_LEDGER_DIR=str(moved))


def test_a_lost_ledger_is_replaced_only_when_asked(site, tmp_path):
    site.run("backup", tmp_path / "backup.zip")
    assert site.python(REVOKE).returncode == 0
    shutil.rmtree(site.data / "ledger")
    assert "ragchat adopt" in site.refusal(*START)
    assert "Nothing was changed" in site.refusal("adopt")
    site.run("adopt", stdin="yes\n")
    printed = site.run("restore", tmp_path / "backup.zip", "--yes").stdout
    assert "started afresh" in printed and "API tokens revoked: 1 (ada)" in printed


def test_a_database_that_is_put_back_by_hand_is_not_served_until_it_catches_up(new_store, tmp_path):
    site = new_store(embedded=True)
    site.run("adduser", "ada", "--token")
    site.run("adduser", "bob")
    old = shutil.copytree(site.data, tmp_path / "old")
    assert site.python(REVOKE + ERASE_BOB).returncode == 0
    for file in site.data.glob("ragchat.sqlite3*"):
        file.unlink()
    for file in old.glob("ragchat.sqlite3*"):
        shutil.copy(file, site.data)
    assert "older than its ledger" in site.refusal(*START)
    assert "Nothing was changed" in site.refusal("adopt")
    printed = site.run("adopt", "--yes").stdout
    assert "Erasures: 1" in printed and "API tokens revoked: 1 (ada)" in printed
    assert site.read("[[u.username, u.tokens.count()] for u in User.objects.all()]") == [["ada", 0]]


def test_a_backup_from_the_wrong_folder_fails_and_leaves_the_good_one(site, new_store, tmp_path):
    (tmp_path / "hours.txt").write_text("The shop opens at nine.")
    site.run("ingest", tmp_path / "hours.txt")
    site.run("backup", backup := tmp_path / "backup.zip")
    good, other = backup.read_bytes(), new_store()
    assert any(name.startswith("uploads/") for name in contents(backup))
    other.run("adduser", "bob")
    for folder in (tmp_path / "wrong", other.data):
        for ledger in (folder / "ledger", site.data / "ledger"):
            places = {"RAGCHAT_DATA_DIR": str(folder), "RAGCHAT_LEDGER_DIR": str(ledger)}
            assert re.search("RAGCHAT_(DATA|LEDGER)_DIR", site.refusal("backup", backup, **places))
    next(site.data.glob("uploads/*")).unlink()
    assert "missing from the storage" in site.refusal("backup", backup)
    assert backup.read_bytes() == good


def test_a_data_folder_can_be_moved(site, tmp_path):
    moved = shutil.move(site.data, tmp_path / "moved")
    site.run(*START, RAGCHAT_DATA_DIR=str(moved))
