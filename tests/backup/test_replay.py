"""A restore gives nothing back that was taken away, and destroys nothing unasked."""

import shutil

import pytest
from django.conf import settings
from django.db import transaction

from conversations.assistants.models import Assistant, Tool
from conversations.governance.holds import place_hold
from conversations.governance.models import Hold
from conversations.governance.retention import organisation_retention, set_retention
from conversations.governance.wording import record_choice
from conversations.memory.models import RecallEntry
from conversations.memory.state import state_of
from conversations.operations.connection import connect
from conversations.operations.models import ModelConnection, Transcriber
from conversations.operations.transcriber_choice import use_endpoint, use_whisper
from knowledge.models import Document
from ragchat.accounts import admissions, groups
from ragchat.accounts.identities import NotAdmitted, Person, account_of
from ragchat.accounts.models import User
from ragchat.accounts.tokens import revoke_token
from ragchat.accounts.users import change_access, set_password
from ragchat.audit.ledger import last_current
from ragchat.backup.foresight import when
from ragchat.base.errors import Refusal, Unavailable
from tests.sample_files import make_workbook
from tests.support import jobs
from tests.support.clients import expect
from tests.support.fixtures import PASSWORD
from tests.support.foreign_exports import import_file, plain_chat
from tests.support.remembering import consent, settle
from tests.support.speaking import TINY, ScriptedTranscriber

pytestmark = pytest.mark.both_profiles

BONUS = "The yearly bonus is 12 percent of salary."


def titles(client):
    return sorted(each["title"] for each in expect(client.get("conversations/"))["results"])


def found_by(client):
    return [each["text"] for each in client.search("yearly bonus")]


def test_what_was_taken_away_stays_away_and_is_listed(make_client, admin, back_up, restore):
    ada, bob, boss = consent(make_client()), make_client(), make_client("admin")
    cy, staff = make_client(password=PASSWORD), make_client("staff")
    payroll = groups.create_group("Payroll", admin)
    for person in (ada, cy):
        groups.add_member(payroll, person.user, admin)
    pay = expect(staff.post("collections/", json={"name": "Pay", "restricted": False}), 201)["id"]
    staff.add("bonus.txt", BONUS, collection=pay)
    backup = back_up()
    assert found_by(ada) == found_by(bob) == found_by(boss) == [BONUS]

    place_hold(ada.user, admin)
    revoke_token(bob.user.tokens.get())
    change_access(boss.user, "member", False, admin)
    expect(staff.patch(f"collections/{pay}/", json={"groups": [str(payroll.pk)]}))
    groups.remove_member(payroll, ada.user, admin)
    consent(ada, "paused")
    set_password(cy.user, "another fine password", None, keep_tokens=True)
    set_retention(None, admin, conversations=30)
    expect(ada.http.put("me/retention/", json={"facts": 7}))
    ledger = "".join(file.read_text() for file in settings.LEDGER_DIR.iterdir())
    for secret in (*cy.user.password.split("$")[1:], "Payroll", "bonus", ada.user.username):
        assert secret not in ledger
    printed = restore(backup)

    assert Hold.objects.get().owner == ada.user
    assert bob.get("me/").status_code == boss.get("me/").status_code == 401
    assert User.objects.get(pk=boss.user.pk).role == "member"
    assert (found_by(ada), found_by(cy)) == ([], [BONUS])
    assert expect(ada.get("me/consent/"))["memory"] == "paused"
    assert not User.objects.get(pk=cy.user.pk).has_usable_password()
    assert organisation_retention().conversations == 30
    for heading, names in {
        "Legal holds placed": ada.user.username,
        "Roles lowered": boss.user.username,
        "Accounts deactivated": boss.user.username,
        "Collections restricted": "Pay",
        "Taken out of groups": ada.user.username,
        "Consent to memory narrowed": ada.user.username,
        "`ragchat changepassword NAME`": cy.user.username,
    }.items():
        assert f"{heading}: 1 ({names})" in printed
    assert f"API tokens revoked: 2 ({boss.user.username}, {bob.user.username})" in printed
    assert "Retention periods set: 2" in printed and "The ledger is current" in printed


@pytest.mark.slow
def test_a_change_that_never_committed_gives_nothing_back(make_user, admin, back_up, restore):
    user = make_user("staff")
    backup = back_up()
    change_access(user, "member", True, admin)
    with transaction.atomic():
        change_access(user, "staff", True, admin)
        transaction.set_rollback(True)
    restore(backup)
    assert User.objects.get(pk=user.pk).role == "member"


def test_it_asks_with_a_count_and_keeps_the_replaced_store_for_a_week(
    member, back_up, restore, capsys, pass_time
):
    early = member.start(title="Early")
    backup = back_up()
    member.start(title="Late")
    for answer in ("", "no\n"):
        with pytest.raises(Refusal, match="Nothing was changed"):
            restore(backup, answer)
        assert "conversations: 1 of 2" in capsys.readouterr().out
    assert titles(member) == ["Early", "Late"]

    printed = restore(backup)
    (copy,) = settings.MEDIA_ROOT.glob("replaced-*.zip")
    assert titles(member) == ["Early"] and copy.name in printed
    assert copy.name in expect(member.delete(f"conversations/{early}/"))["note"]
    pass_time(days=6)
    jobs.sweep()
    restore(copy)
    assert titles(member) == ["Late"]

    pass_time(days=1, seconds=1)
    jobs.sweep()
    (second,) = settings.MEDIA_ROOT.glob("replaced-*.zip")
    note = expect(member.delete(f"conversations/{member.start()}/"))["note"]
    assert second != copy and second.name in note and copy.name not in note


@pytest.mark.slow
@pytest.mark.parametrize("ledger", ["old", "lost"])
def test_without_its_latest_ledger_it_asks_and_the_store_tells_what_it_can(
    make_client, admin, back_up, restore, capsys, tmp_path, ledger
):
    leaves, demoted = make_client(), make_client("staff")
    backup = back_up()
    old, copied_at = shutil.copytree(settings.LEDGER_DIR, tmp_path / "old"), when(last_current())
    expect(leaves.delete("me/"))
    change_access(demoted.user, "member", True, admin)
    shutil.rmtree(settings.LEDGER_DIR)
    if ledger == "old":
        shutil.copytree(old, settings.LEDGER_DIR)
    with pytest.raises(Unavailable, match="ledger is missing"):
        change_access(demoted.user, "admin", True, admin)
    with pytest.raises(Refusal, match="Nothing was changed"):
        restore(backup, "")
    words = copied_at if ledger == "old" else "There is no ledger"
    assert words in capsys.readouterr().out

    restore(backup)
    assert leaves.get("me/").status_code == 401
    assert expect(demoted.get("me/"))["role"] == "member"
    assert "started afresh or put back" in restore(backup)


@pytest.mark.slow
def test_an_earlier_version_of_a_document_comes_back_for_staff_only(
    member, staff, back_up, restore
):
    staff.add("bonus.txt", BONUS)
    backup = back_up()
    assert found_by(member) == [BONUS]
    staff.add("bonus.txt", "The yearly bonus is confidential.")
    assert "for staff only: 1 (bonus.txt)" in restore(backup)
    assert (found_by(member), found_by(staff)) == ([], [BONUS])
    assert Document.objects.get().collection.name.startswith("General (set aside ")


@pytest.mark.parametrize("is_in_backup", [True, False])
def test_a_document_that_was_moved_is_still_found_by_an_upload(
    member, staff, back_up, restore, is_in_backup
):
    def collection(name, restricted):
        made = staff.post("collections/", json={"name": name, "restricted": restricted})
        return expect(made, 201)["id"]

    handbook, pay = collection("Handbook", False), is_in_backup and collection("Pay", True)
    document = staff.add("bonus.txt", BONUS, collection=handbook)["id"]
    backup = back_up()
    assert found_by(member) == [BONUS]
    pay = pay or collection("Pay", True)
    expect(staff.patch(f"documents/{document}/", json={"collection": pay}))
    restore(backup)
    assert expect(staff.upload("bonus.txt", BONUS, collection=handbook))["id"] == document
    assert found_by(member) == []


@pytest.mark.slow
def test_erasing_a_project_takes_the_chats_that_were_in_it_then(member, back_up, restore):
    project = expect(member.post("projects/", json={"name": "Boats"}), 201)["id"]
    moved_in, moved_out = member.start(title="In"), member.start(title="Out", project=project)
    backup = back_up()
    expect(member.patch(f"conversations/{moved_in}/", json={"project": project}))
    expect(member.patch(f"conversations/{moved_out}/", json={"project": None}))
    assert titles(member) == ["In", "Out"]
    expect(member.delete(f"projects/{project}/"))
    restore(backup)
    assert titles(member) == ["Out"]


@pytest.mark.slow
def test_a_revoked_link_and_a_file_that_went_with_a_project_stay_gone(member, back_up, restore):
    conversation = member.start(project=(project := member.project()))
    member.ask(conversation, "Hello")
    link = expect(member.post(f"conversations/{conversation}/shares/"), 201)["id"]
    file = member.attach(conversation, "note.txt", "The gate opens at seven.")["id"]
    backup = back_up()
    expect(member.delete(f"shares/{link}/"))
    expect(member.post(f"conversations/{conversation}/attachments/{file}/move/"))
    expect(member.patch(f"conversations/{conversation}/", json={"project": None}))
    expect(member.delete(f"projects/{project}/"))
    restore(backup)
    assert member.get(f"shares/{link}/").status_code == 404
    assert not expect(member.get(f"conversations/{conversation}/attachments/"))["results"]


@pytest.mark.slow
def test_a_chat_that_was_given_a_memory_of_its_own_keeps_it(member, back_up, restore):
    conversation = member.start()
    backup = back_up()
    made = expect(member.post("projects/", json={"name": "Health", "own_memory": True}), 201)
    expect(member.patch(f"conversations/{conversation}/", json={"project": made["id"]}))
    restore(backup)
    assert member.user.conversations.get().project.own_memory


@pytest.mark.slow
def test_someone_shut_out_since_cannot_sign_on_afresh(admin, back_up, restore):
    admissions.admit_everyone(admin)
    backup, person = back_up(), Person("https://id.example", "7", "Bo")
    change_access(account_of(person), "member", False, admin)
    assert "Admission without waiting ended" in restore(backup)
    with pytest.raises(NotAdmitted):
        account_of(person)


@pytest.mark.slow
def test_tools_assistants_and_the_chat_model_are_not_widened(
    setup, weather, staff, admin, back_up, restore
):
    law = expect(staff.post("collections/", json={"name": "Law", "restricted": False}), 201)["id"]
    armed, gone = setup.with_tools(weather[0]), setup.assistant()
    tools = [str(tool.pk) for tool in Tool.objects.all()]
    setup.post("tool/", action="mark_safe", _selected_action=tools)
    connect(admin, "http://127.0.0.1:9/old", "", "", None)
    backup = back_up()
    assert Tool.objects.filter(safe=True) and Assistant.objects.get(pk=armed).tools.exists()
    setup.post("tool/", action="require_approval", _selected_action=tools)
    setup.post(f"assistant/{armed}/change/", name="Lawyer", slug="lawyer", collections=[law])
    setup.post(f"assistant/{gone}/delete/", post="yes")
    connect(admin, "http://127.0.0.1:9/new", "", "", None)
    restore(backup)
    assistant = Assistant.objects.get(pk=armed)
    assert assistant.is_narrowed and str(assistant.collections.get().pk) == law
    assert not assistant.tools.exists() and not Assistant.objects.filter(pk=gone)
    assert not Tool.objects.filter(safe=True) and not ModelConnection.objects.exists()


@pytest.mark.slow
def test_a_transcription_server_that_was_given_up_hears_nothing_again(admin, back_up, restore):
    with ScriptedTranscriber() as server:
        use_endpoint(admin, server.url, "", "whisper-1")
    backup = back_up()
    use_whisper(admin, TINY)
    assert "Dictation turned off" in restore(backup)
    assert not Transcriber.objects.exists()


def test_an_original_that_was_taken_back_stays_for_staff(staff, member, back_up, restore):
    address = f"documents/{staff.add('pay.xlsx', make_workbook('Shown', BONUS))['id']}/"
    expect(staff.patch(address, json={"released": True}))
    backup = back_up()
    assert member.get(f"{address}file/").status_code == 200
    expect(staff.patch(address, json={"released": False}))
    assert "Originals that are for staff again: 1 (pay.xlsx)" in restore(backup)
    assert member.get(f"{address}file/").status_code == 403


def test_a_recipient_that_is_no_longer_agreed_to_stays_so(member, back_up, restore):
    consent(member)
    with transaction.atomic():
        record_choice(member.user.pk, "on", ["a.example", "b.example"])
    backup = back_up()
    consent(member, "off")
    with transaction.atomic():
        record_choice(member.user.pk, "on", ["b.example", "c.example"])
    restore(backup)
    assert state_of(member.user.pk).recipients == []  # a withdrawal is replayed whole


def test_a_shorter_period_can_still_be_undone(admin, back_up, restore):
    set_retention(None, admin, conversations=None)
    backup = back_up()
    set_retention(None, admin, conversations=3)
    restore(backup)
    policy = organisation_retention()
    assert (policy.conversations, policy.in_force("conversations")) == (3, None)


def test_a_chat_that_was_kept_out_of_memory_stays_out(member, back_up, restore):
    chat = plain_chat("private", "Hello.", "Good.", "The launch party is at the boathouse.")
    import_file(consent(member), [chat])
    settle(member)
    backup, recallable = back_up(), RecallEntry.objects.filter(shared=True)
    assert recallable.exists()
    import_file(member, [chat | {"is_do_not_remember": True}])
    restore(backup)
    settle(member)
    assert member.user.conversations.get().kept_out_of_memory and not recallable.exists()


@pytest.mark.slow
def test_a_restore_keeps_a_file_that_was_saved_into_its_project(member, back_up, restore):
    conversation = member.start(project=member.project())
    file = member.attach(conversation, "note.txt", "The gate opens at seven.")["id"]
    backup = back_up()
    expect(member.post(f"conversations/{conversation}/attachments/{file}/move/"))
    expect(member.delete(f"conversations/{conversation}/"))
    assert member.user.projects.get().attachments.exists()
    restore(backup)
    assert member.user.projects.get().attachments.exists()
