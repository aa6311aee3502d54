"""A store knows its own ledger and data folder."""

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
        (["serve", "--port", "0"], tmp_path / "empty", "ledger is not in"),
        (["migrate"], other.data / "ledger", "belongs to another store"),
        (["adopt", "--yes"], other.data / "ledger", "belongs to another store"),
        (START, copy, "rename or remove the old one"),
    ]:
        assert words in site.refusal(*command, RAGCHAT_LEDGER_DIR=str(folder))
    served = site.python(UNDER_ANOTHER_SERVER, RAGCHAT_LEDGER_DIR=str(tmp_path / "empty"))
    assert "ledger is not in" in served.stderr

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
            assert "RAGCHAT_DATA_DIR" in site.refusal("backup", backup, **places)
    next(site.data.glob("uploads/*")).unlink()
    assert "missing from the storage" in site.refusal("backup", backup)
    assert backup.read_bytes() == good


def test_a_data_folder_can_be_moved(site, tmp_path):
    moved = shutil.move(site.data, tmp_path / "moved")
    site.run(*START, RAGCHAT_DATA_DIR=str(moved))
