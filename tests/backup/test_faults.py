import json
import os
import secrets

import pytest

from tests.backup.stores import altered, contents

pytestmark = pytest.mark.slow

NAMES = "sorted(each.username for each in User.objects.all())"
ADD_DOCUMENT = """
        from django.core.files.base import ContentFile
        from knowledge.library.documents import add_document
        from ragchat.startup import open_store
        open_store()
        add_document("notes.txt", ContentFile(b"{}"), None)
"""
LATER_MODELS = """
from django.db import models

class Census(models.Model):
    people = models.IntegerField()
"""
LATER_MIGRATION = """
from django.db import migrations, models

def count(apps, editor):
    people = apps.get_model("accounts", "User").objects.count()
    apps.get_model("later", "Census").objects.create(people=people)

class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [
        migrations.CreateModel(
            "Census",
            [("id", models.BigAutoField(primary_key=True)), ("people", models.IntegerField())],
        ),
        migrations.RunPython(count),
    ]
"""


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    return tmp_path_factory.mktemp("backups") / "early.zip"


@pytest.fixture(scope="module")
def site(new_store, backup):
    """It has changed since its backup."""
    store = new_store()
    store.run("adduser", "early")
    store.python(ADD_DOCUMENT.format("Early notes."))
    store.run("backup", backup)
    store.run("adduser", "late")
    store.python(ADD_DOCUMENT.format("Late notes."))
    return store


def check_it_is_untouched(site):
    assert site.read(NAMES) == ["early", "late"]
    assert site.uploads() == [b"Late notes."]
    assert not list(site.data.glob("restoring-*"))


def with_manifest(backup, target, **changes):
    return altered(
        backup, target, "manifest.json", lambda old: json.dumps(json.loads(old) | changes)
    )


def test_a_bad_file_or_key_is_refused_by_name(site, backup, tmp_path):
    whole = altered(backup, tmp_path / "plain.zip", None, None).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "flipped.zip").write_bytes(whole.replace(b"Early notes", b"Early nodes"))
    for file, words in [
        (tmp_path / "absent.zip", "No such file"),
        (tmp_path / "cut.zip", "is damaged"),
        (tmp_path / "flipped.zip", "is damaged"),
        (with_manifest(backup, tmp_path / "a.zip", uploads=["../master.key"]), "has a name"),
        (with_manifest(backup, tmp_path / "b.zip", format=2), "from a newer release"),
    ]:
        assert words in site.refusal("restore", file)
    words = site.refusal("restore", backup, RAGCHAT_MASTER_KEY=secrets.token_hex(32))
    assert "not the one that this backup was made with" in words
    check_it_is_untouched(site)


@pytest.mark.both_profiles
def test_a_restore_that_fails_or_dies_midway_loses_nothing(site, backup, tmp_path):
    twice = altered(backup, tmp_path / "a.zip", "tables/accounts.User.jsonl", lambda old: old * 2)
    assert "the store is as it was" in site.refusal("restore", "--yes", twice)
    died = site.python(f"""
        import os
        from django.core.management import call_command
        from ragchat.backup import restoring
        restoring.record_restore = lambda *ids, **details: os._exit(9)
        call_command("restore", "--yes", "{backup}")
    """)
    assert died.returncode == 9, died.stderr
    check_it_is_untouched(site)


def test_a_second_try_keeps_the_store_that_the_first_replaced(new_store, tmp_path):
    store, backup = new_store(), tmp_path / "early.zip"
    store.run("adduser", "early")
    store.run("backup", backup)
    store.run("adduser", "late")
    died = store.python(f"""
        import os
        from django.core.management import call_command
        from ragchat.backup import finishing
        finishing.swap_uploads = lambda staging: os._exit(9)
        call_command("restore", "--yes", "{backup}")
    """)
    assert died.returncode == 9, died.stderr
    store.run("restore", "--yes", backup)
    copies = map(contents, store.data.glob("uploads/replaced-*"))
    assert sorted(len(each["tables/accounts.User.jsonl"]) for each in copies) == [1, 2]


def test_a_failed_backup_leaves_the_last_one_and_the_store_alone(site, backup, tmp_path):
    before = backup.read_bytes()
    full = site.python(f"""
        import resource
        from django.core.management import call_command
        from ragchat.backup import saving
        write = saving.write_manifest
        def fill_the_disk(*arguments):
            resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))
            write(*arguments)
        saving.write_manifest = fill_the_disk
        call_command("backup", "{backup}")
    """)
    assert "No backup was made" in full.stderr
    assert (list(backup.parent.iterdir()), backup.read_bytes()) == ([backup], before)
    assert "No such file" in site.refusal("backup", tmp_path / "absent" / "backup.zip")
    assert "Choose another name" in site.refusal("backup", site.data / "ledger" / "audit-head")


@pytest.mark.both_profiles
def test_a_later_release_restores_this_ones_backup_but_not_the_reverse(
    site, backup, new_store, tmp_path
):
    (tmp_path / "later" / "migrations").mkdir(parents=True)
    for name, source in {
        "later/__init__.py": "",
        "later/release.py": "from ragchat.settings import *\nINSTALLED_APPS.append('later')",
        "later/models.py": LATER_MODELS,
        "later/migrations/__init__.py": "",
        "later/migrations/0001_initial.py": LATER_MIGRATION,
    }.items():
        (tmp_path / name).write_text(source)
    later = {
        "DJANGO_SETTINGS_MODULE": "later.release",
        "PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]),
    }
    store = new_store(site.key)
    store.run("restore", "--yes", backup, **later)
    store.run("backup", tmp_path / "later.zip", **later)
    assert contents(tmp_path / "later.zip")["tables/later.Census.jsonl"] == ["[1, 1]"]
    assert "from a newer release" in store.refusal("restore", tmp_path / "later.zip")
    assert "newer release" in store.refusal("backup", tmp_path / "partial.zip")
    store.run("restore", "--yes", backup)  # going back, after an upgrade that went wrong
    assert store.read(NAMES) == ["early"]


@pytest.mark.both_profiles
def test_writes_during_a_backup_do_not_tear_it(new_store, tmp_path):
    store = new_store()
    store.python(ADD_DOCUMENT.format("Early notes."))
    raced = store.python(f"""
        from concurrent.futures import ThreadPoolExecutor
        from django.core.files.base import ContentFile
        from django.core.management import call_command
        from knowledge.library.documents import add_document
        from ragchat.accounts.users import add_user, new_user
        from ragchat.backup import saving, tables

        def write_once_before(module, name, write):
            step = getattr(module, name)
            def raced(*arguments):
                setattr(module, name, step)
                ThreadPoolExecutor().submit(write).result()
                return step(*arguments)
            setattr(module, name, raced)

        newer = ContentFile(b"Newer notes.")
        write_once_before(saving, "copy_upload", lambda: add_document("notes.txt", newer, None))
        write_once_before(tables, "dump", lambda: add_user(new_user("meanwhile"), "member"))
        call_command("backup", "{tmp_path / "raced.zip"}")
    """)
    assert (raced.returncode, raced.stderr) == (0, "")
    assert store.read(NAMES) == ["meanwhile"]
    store.run("restore", "--yes", tmp_path / "raced.zip")
    assert (store.read(NAMES), store.uploads()) == ([], [b"Newer notes."])

    for file in store.data.glob("uploads/*"):
        file.unlink()
    assert "files that are missing" in store.run("backup", tmp_path / "without.zip").stderr


def test_an_embedded_store_that_is_absent_or_ruined_is_named(site, backup, new_store, tmp_path):
    store = new_store(embedded=True)
    assert "There is no store" in store.refusal("backup", tmp_path / "empty.zip")
    assert "The master key is missing" in store.refusal("restore", backup)
    (store.data / "master.key").write_text(site.key)
    (store.data / "ragchat.sqlite3").write_text("Not a database. " * 100)
    assert "aside, then restore again" in store.refusal("restore", backup)
    (store.data / "ragchat.sqlite3").unlink()
    store.run("restore", "--yes", backup)
    assert (store.read(NAMES), store.uploads()) == (["early"], [b"Early notes."])
    assert (store.data / "ragchat.sqlite3").stat().st_mode & 0o777 == 0o600
