import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from conversations.governance import retention
from conversations.governance.models import Purge
from conversations.governance.retention import apply_retention, set_retention
from conversations.history.conversations import start_conversation
from conversations.models import Conversation, Trace
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Refusal
from tests.support.erasing import decrypted_holding, said
from tests.support.jobs import sweep
from tests.support.remembering import consent, tell, texts
from tests.support.traces import new_marker

pytestmark = pytest.mark.both_profiles


def ago(**period):
    return timezone.now() - timedelta(**period)


def test_only_the_conversation_idle_past_the_period_goes_with_all_that_came_from_it(
    member, admin, pass_time
):
    set_retention(None, admin, conversations=30)
    pass_time(days=1)
    marker = new_marker()
    old = tell(consent(member), f"I live in {marker.title()}.")
    fresh, revived = tell(member, "I like tea."), tell(member, "Hello")
    for conversation, days in [(old, 31), (fresh, 29), (revived, 1)]:
        found = Conversation.objects.filter(pk=conversation)
        found.update(created_at=ago(days=400), updated_at=ago(days=days))

    call_command("purge", "--dry-run", stdout=(dry := io.StringIO()))
    assert "Would erase" in dry.getvalue() and "facts" in dry.getvalue()
    assert decrypted_holding(member.user, marker)
    run = apply_retention(admin)
    assert run.erased == Purge.objects.filter(dry_run=True).latest("at").erased
    assert {str(each.pk) for each in member.user.conversations.all()} == {fresh, revived}
    assert not decrypted_holding(member.user, marker) and len(texts(member)) == 1
    assert AuditEntry.objects.filter(action="retention.run").latest("number").details == run.erased


def test_by_default_only_temporary_conversations_and_traces_expire(member, admin):
    tell(consent(member), "I like tea.")
    member.user.conversations.update(updated_at=ago(days=4000))
    member.user.facts.update(created_at=ago(days=4000))
    Trace.objects.filter(owner=member.user).update(created_at=ago(days=31))
    for title, hours in [("old", 25), ("fresh", 23)]:
        found = Conversation.objects.filter(pk=start_conversation(member.user, title, True).pk)
        found.update(updated_at=ago(hours=hours))
    apply_retention(None)
    assert {each.title for each in member.user.conversations.all()} == {"fresh", "I like tea."}
    assert texts(member) and not Trace.objects.filter(owner=member.user).exists()


def test_the_schedule_applies_retention_once_an_hour(member, pass_time):
    start_conversation(member.user, "Temporary", True)
    pass_time(hours=23, minutes=30)
    sweep()
    pass_time(minutes=45)
    sweep()
    assert member.user.conversations.exists()
    pass_time(minutes=30)
    sweep()
    assert not member.user.conversations.exists()


def test_a_fact_is_as_old_as_its_last_mention_and_answers_are_not_redacted(member, pass_time):
    tell(consent(member), "I live in Leeds.", "I like tea.")
    asked = tell(member, "Where do I live?")
    member.user.turns.update(created_at=ago(days=40))
    tell(member, "I like tea.")
    member.user.facts.update(created_at=ago(days=40))
    set_retention(member.user, member.user, facts=30)
    pass_time(days=1)
    apply_retention(None)
    assert ["tea" in text for text in texts(member)] == [True]
    assert "Leeds" in said(member, asked)[1]


def test_a_person_may_choose_only_shorter(member, admin, pass_time):
    set_retention(None, admin, conversations=30)
    for days in [{"conversations": 31}, {"facts": 0}, {"audit_entries": 5}]:
        with pytest.raises(Refusal):
            set_retention(member.user, member.user, **days)
    set_retention(member.user, member.user, conversations=20)
    set_retention(None, admin, conversations=10)
    pass_time(days=1)
    tell(member, "Hello")
    member.user.conversations.update(updated_at=ago(days=15))
    apply_retention(None)
    assert not member.user.conversations.exists()


def test_many_expired_conversations_go_a_few_at_a_time(member, admin, monkeypatch):
    monkeypatch.setattr(retention, "_IDS_AT_ONCE", 2)
    for _ in range(5):
        start_conversation(member.user, "old", True)
    member.user.conversations.update(updated_at=ago(days=2))
    apply_retention(None)
    logged = AuditEntry.objects.filter(action="retention.applied", subject_id=member.user.pk)
    assert sorted(each.details["conversations"] for each in logged) == [1, 2, 2]
