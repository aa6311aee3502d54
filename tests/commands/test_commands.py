import io
import os
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from knowledge.models import Document
from ragchat.accounts.models import User
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Refusal
from tests.support.clients import Client, expect
from tests.support.fixtures import PASSWORD
from tests.support.processes import run_ragchat

MANAGE = Path(__file__).resolve().parents[2] / "manage.py"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_adduser_prints_a_token_that_a_running_server_takes(quoting_server):
    options = ["--role", "staff", "--token", "--password-stdin"]
    result = run_ragchat("adduser", "Ada", *options, stdin=f"{PASSWORD}\n")
    me = expect(Client(quoting_server, result.stdout.splitlines()[-1]).get("me/"))
    assert (result.returncode, me["username"], me["role"]) == (0, "Ada", "staff")
    assert User.objects.get(username="Ada").check_password(PASSWORD)


def test_adduser_refuses_a_taken_or_unusable_name(make_user):
    for name, words in [(make_user().username.upper(), "taken"), ("two words", "valid username")]:
        with pytest.raises(Refusal, match=words):
            call_command("adduser", name)


def test_changepassword_is_logged(make_user, monkeypatch):
    user = make_user()
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{PASSWORD}\n"))
    call_command("changepassword", user.username)
    assert User.objects.get(pk=user.pk).check_password(PASSWORD)
    assert AuditEntry.objects.filter(subject_id=user.pk, action="user.password_changed").exists()


def test_ingest_takes_a_folder_reports_each_file_and_fails_if_one_did(member, tmp_path):
    files = {
        "north/hours.txt": "The north shop opens at nine.",
        "south/hours.txt": "The south shop opens at ten.",
        "broken.pdf": "%PDF-1.7 and then nothing",
        "film.mp4": "not text",
        ".git/notes.txt": "Hidden.",
    }
    result = run_ragchat("ingest", write(tmp_path / "shops", files), "missing.txt")
    assert result.returncode == 1
    assert "ready: shops/north/hours.txt" in result.stdout and "film.mp4" in result.stdout
    for words in (
        "failed: shops/broken.pdf: ",
        "failed: missing.txt: No such file",
        "2 failed, 2 ready",
    ):
        assert words in result.stderr
    names = [result["filename"] for result in member.search("When does the south shop open?")]
    assert names == ["shops/south/hours.txt", "shops/north/hours.txt"]


def test_ingest_again_does_only_what_changed(add_documents, tmp_path):
    before = add_documents({"hr/same.txt": "The same.", "hr/edited.txt": "Before."})
    result = run_ragchat(
        "ingest", write(tmp_path / "hr", {"same.txt": "The same.", "edited.txt": "After."})
    )
    assert (result.returncode, result.stdout) == (
        0,
        "replaced: hr/edited.txt\n1 unchanged, 1 replaced\n",
    )
    assert (
        Document.objects.get(filename="hr/same.txt").updated_at == before["hr/same.txt"].updated_at
    )


def test_ingest_fails_on_a_folder_with_nothing_to_read(store, tmp_path):
    with pytest.raises(CommandError, match="No files were found"):
        call_command("ingest", tmp_path)


def test_ingest_fails_on_a_folder_that_it_cannot_list(store, tmp_path, monkeypatch, capsys):
    def refuse(folder):  # permissions would not stop root
        raise PermissionError(13, "Permission denied", str(folder))

    monkeypatch.setattr(os, "scandir", refuse)
    with pytest.raises(CommandError, match="1 failed"):
        call_command("ingest", tmp_path, skip_checks=True)
    assert f"failed: {tmp_path}" in capsys.readouterr().err


def test_extract_prints_text_or_the_cause_and_makes_no_store(tmp_path):
    write(tmp_path, {"a.md": "# Refunds\n\nThey take **9** days.", "empty.txt": ""})
    nothing = {"cwd": tmp_path, "RAGCHAT_DATA_DIR": "data", "RAGCHAT_MODEL_CACHE": "models"}
    read = run_ragchat("extract", "a.md", **nothing)
    assert (read.returncode, read.stdout) == (0, "# Refunds\n\nThey take 9 days.\n")
    for name, cause in [("empty.txt", "is empty"), ("missing.txt", "No such file")]:
        failed = run_ragchat("extract", name, **nothing)
        assert (failed.returncode, failed.stdout) == (1, "") and cause in failed.stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.md", "empty.txt"]


def test_chat_answers_remembers_clears_and_quits(member, shop):
    typed = ["How long do refunds take?", "history", "clear", "history", "Hello", "quit", "Thanks"]
    result = run_ragchat("chat", "--user", member.user.username, stdin="\n".join(typed))
    assert (result.returncode, result.stderr) == (0, "")
    _, answer, *history, cleared, empty, _, _ = result.stdout.split("\nYou: ")
    assert "5 to 7 business days" in answer and "[1] refunds.txt" in answer
    assert history[0].startswith("You: How long do refunds take?\nragchat: ")
    assert "cleared" in cleared and "Nothing has been said" in empty
    (conversation,) = expect(member.get("conversations/"))["results"]
    assert [turn["content"] for turn in member.turns(conversation["id"])][::2] == ["Hello"]


def test_chat_names_an_unknown_user(store):
    with pytest.raises(CommandError, match="No active user is named nobody"):
        call_command("chat", user="nobody")


def test_manage_py_is_the_same_command(store):
    result = run_ragchat(MANAGE, "audit", "verify", program=sys.executable)
    whole = f"The audit log is whole: {AuditEntry.objects.count()} entries.\n"
    assert (result.returncode, result.stdout) == (0, whole)


@pytest.mark.parametrize("command", ["purge", "audit verify"])
def test_a_command_in_the_wrong_folder_does_not_report_on_a_new_store(command, tmp_path):
    elsewhere = {"RAGCHAT_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": "", "REDIS_URL": ""}
    result = run_ragchat(*command.split(), **elsewhere)
    assert result.returncode == 1 and "There is no store in" in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_migrations_match_the_models(store):
    call_command("makemigrations", check=True, dry_run=True)
