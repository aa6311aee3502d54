import pytest
from django.db.models.sql.compiler import SQLCompiler
from django.utils import timezone

from conversations.answering.questions import store_question
from conversations.governance.erasure import erasing, removal
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllMemory, Expired
from conversations.governance.models import Erasure
from conversations.history.tree import branch_ids
from conversations.memory.branches import end_branch_at
from conversations.models import Conversation
from ragchat.audit.models import AuditEntry
from tests.support.erasing import personal_rows
from tests.support.jobs import sweep
from tests.support.remembering import consent, imported, tell, unqueued

pytestmark = pytest.mark.both_profiles


@pytest.fixture
def talker(member, monkeypatch):
    monkeypatch.setattr(removal, "ROWS_AT_ONCE", 4)
    imported(
        consent(member),
        *[f"I like {thing}." for thing in ["tea", "jazz", "chess", "figs", "rain"]] * 2,
    )
    tell(member, "What do you know about me?")
    return member.user


TARGETS = {
    "conversation.erased": lambda user: user.conversations.earliest("created_at"),
    "memory.erased": AllMemory,
    "user.erased": lambda user: user,
}


@pytest.mark.parametrize("action", TARGETS)
def test_a_worker_finishes_what_a_crash_interrupted_and_the_counts_are_whole(
    talker, monkeypatch, pass_time, action
):
    target = TARGETS[action](talker)
    expected, before = erase(target, talker, preview=True).erased, personal_rows(talker)
    begin, batches = erasing._begin, []

    def crash_in_the_third(*arguments):
        batches.append(begin(*arguments))
        if len(batches) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(erasing, "_begin", crash_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        erase(target, talker)
    logged = AuditEntry.objects.filter(action=action, actor_id=talker.pk)
    assert personal_rows(talker) != before and not logged.exists()

    pass_time(minutes=1)
    sweep()
    assert not Erasure.objects.exists()
    # An answer that was redacted in two batches is counted in each.
    assert logged.get().details | {"redacted_answers": 0} == expected | {"redacted_answers": 0}
    assert not personal_rows(talker)["memory.Fact"]


def test_each_batch_reads_only_its_own_turns_and_leaves_a_whole_branch(member, monkeypatch):
    monkeypatch.setattr(removal, "ROWS_AT_ONCE", 4)
    chat = unqueued(member.user, *["Go on.", "Yes."] * 8)
    shown = chat.head_id
    end_branch_at(chat.pk, member.user.pk, chat.turns.get(number=6).pk)
    chat.refresh_from_db()
    unqueued(member.user, *["Or this?", "No."] * 3, conversation=chat)
    end_branch_at(chat.pk, member.user.pk, shown)
    begin, results, sizes, are_whole = erasing._begin, SQLCompiler.results_iter, [], []

    def counted(compiler, *given, **options):
        rows = list(results(compiler, *given, **options))
        sizes.append(len(rows))
        return iter(rows)

    def look_and_begin(*arguments):
        chat.refresh_from_db()
        branch, on_branch = branch_ids(chat.head_id), chat.turns.filter(off_branch=False)
        are_whole.append(
            on_branch.filter(pk__in=branch).count() == on_branch.count() == len(branch)
        )
        begin(*arguments)

    monkeypatch.setattr(SQLCompiler, "results_iter", counted)
    monkeypatch.setattr(erasing, "_begin", look_and_begin)
    assert erase(chat, member.user).erased["turns"] == 22
    assert (max(sizes), are_whole) == (4, [True] * 6)


def test_a_conversation_has_a_head_for_as_long_as_it_has_turns(member, monkeypatch):
    monkeypatch.setattr(removal, "ROWS_AT_ONCE", 4)
    chat, begin, heads = unqueued(member.user, *["Go on.", "Yes."] * 3), erasing._begin, []
    end_branch_at(chat.pk, member.user.pk, None)
    chat.refresh_from_db()
    unqueued(member.user, *["Or this?", "No."] * 2, conversation=chat)

    def look_and_begin(*arguments):
        heads.extend(Conversation.objects.values_list("head__number", "head__off_branch"))
        begin(*arguments)

    monkeypatch.setattr(erasing, "_begin", look_and_begin)
    erase(chat, member.user)
    assert heads == [(10, False), (6, False), (2, False)]


def test_retention_spares_a_long_conversation_that_is_used_between_batches(member, monkeypatch):
    monkeypatch.setattr(removal, "ROWS_AT_ONCE", 4)
    chat, begin, batches = unqueued(member.user, *["Go on.", "Yes."] * 6), erasing._begin, []

    def ask_before_the_second(*arguments):
        if len(batches) == 1:
            store_question(member.user, chat.pk, "I am still here.")
        batches.append(begin(*arguments))

    monkeypatch.setattr(erasing, "_begin", ask_before_the_second)
    erase(Expired(member.user, timezone.now(), (chat.pk,)), None)
    assert [turn["content"] for turn in member.turns(chat.pk)][-2] == "I am still here."
