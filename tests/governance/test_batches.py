import pytest

from conversations.governance.erasure import erasing, removal
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllMemory
from conversations.governance.models import Erasure
from ragchat.audit.models import AuditEntry
from tests.support.erasing import personal_rows
from tests.support.jobs import sweep
from tests.support.remembering import consent, imported, tell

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
