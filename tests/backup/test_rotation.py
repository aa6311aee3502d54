import secrets

import pytest

from tests.support.processes import RAGCHAT

pytestmark = pytest.mark.slow

TITLES = "[each.title for each in Conversation.objects.all()]"
MODEL_KEY = (
    "__import__('conversations.operations.connection', fromlist=['key_of'])"
    ".key_of(ModelConnection.objects.get())"
)
OPENED = ["Kettles", "the model's key", "memory"]
REMOTE = (
    "__import__('knowledge.sources.remotes', fromlist=['config_of'])"
    ".config_of(Feed.objects.get()).decode().split()[-1]"
)


def with_a_conversation(store):
    """Its audit log has been shortened too, so there is an anchor to carry over."""
    result = store.python("""
        from django.utils import timezone
        from conversations.operations.connection import connect
        from knowledge.sources.remotes import wrapped
        from ragchat.accounts.users import add_user, new_user
        from ragchat.audit.log import record
        from ragchat.audit.retention import purge_entries
        from ragchat.startup import open_store
        open_store()
        Conversation.objects.create(owner=add_user(new_user("first"), "member"), title="Kettles")
        connect(User.objects.get(), "http://model.invalid/v1", "the model's key", "", None)
        Feed.objects.create(kind="remote", wrapped_config=wrapped("type = memory"))
        assert purge_entries(timezone.now(), [])
        record("test.happened", None, None)
    """)
    assert result.returncode == 0, result.stderr
    return store


def key_file(folder, key):
    file = folder / secrets.token_hex(4)
    file.write_text(f"{key}\n")
    return file


def rotate(store, folder):
    if not store.settings["RAGCHAT_MASTER_KEY"]:
        store.run("rotatekey")
        return
    key = secrets.token_hex(32)
    store.run("rotatekey", "--new-key", key_file(folder, key))
    store.settings["RAGCHAT_MASTER_KEY"] = key


@pytest.mark.both_profiles
def test_after_two_changes_of_key_everything_opens_and_an_old_backup_restores(new_store, tmp_path):
    store, backup = with_a_conversation(new_store()), tmp_path / "old.zip"
    first = store.key
    store.run("backup", backup)
    rotate(store, tmp_path)
    second = store.key
    rotate(store, tmp_path)
    assert len({first, second, store.key}) == 3
    assert store.read(f"{TITLES} + [{MODEL_KEY}, {REMOTE}]") == OPENED
    assert "The master key is not" in store.refusal("adduser", "stale", RAGCHAT_MASTER_KEY=second)

    assert "--old-key" in store.refusal("restore", backup)
    store.run("restore", "--yes", backup, "--old-key", key_file(tmp_path, first))
    assert store.read(f"{TITLES} + [{MODEL_KEY}, {REMOTE}]") == OPENED

    stretched = "RetiredKey.objects.update(last_number=1000)"
    assert store.python(stretched).returncode == 0
    assert "The key of the entries up to 1000 was altered" in store.refusal("audit", "verify")


@pytest.mark.both_profiles
def test_a_process_with_the_old_key_cannot_write(new_store, tmp_path):
    store, key = new_store(secrets.token_hex(32)), secrets.token_hex(32)
    assert "--new-key" in store.refusal("rotatekey")
    assert "one line of 32" in store.refusal("rotatekey", "--new-key", key_file(tmp_path, "short"))
    # It holds no lock, like a process on a machine whose shared folder has none.
    stale = store.python(f"""
        import subprocess
        from ragchat.accounts.users import add_user, new_user
        subprocess.run(["{RAGCHAT}", "rotatekey", "--new-key", "{key_file(tmp_path, key)}"])
        add_user(new_user("stale"), "member")
    """)
    assert "The master key was changed after this process started" in stale.stderr
    assert store.read("UserKey.objects.count()", RAGCHAT_MASTER_KEY=key) == 0


@pytest.mark.parametrize(("step", "changed"), [("record", False), ("settle_key_file", True)])
def test_a_crash_leaves_the_key_file_that_fits(new_store, step, changed):
    store = with_a_conversation(new_store(embedded=True))
    old = store.key
    died = store.python(f"""
        import os
        from django.core.management import call_command
        from ragchat import startup
        from ragchat.backup import rotation
        rotation.{step} = lambda *arguments: os._exit(9)
        call_command("rotatekey")
    """)
    assert died.returncode == 9, died.stderr
    assert store.read(TITLES) == ["Kettles"]
    assert (store.key != old) == changed
    others = [file.read_text().strip() for file in store.data.glob("master.key.*")]
    assert others == ([old] if changed else [])


def test_a_store_with_no_users_knows_its_key(new_store):
    store = new_store()
    assert store.read("User.objects.count()") == 0
    words = store.refusal("serve", "--port", 0, RAGCHAT_MASTER_KEY=secrets.token_hex(32))
    assert "The master key is not the one that this store was made with" in words
