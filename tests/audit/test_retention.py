import uuid

import pytest
from django.utils import timezone

from ragchat.audit import retention
from ragchat.audit.log import record, verify
from ragchat.audit.models import AuditEntry, AuditHead
from ragchat.audit.retention import purge_entries
from ragchat.audit.seals import BrokenLog


def numbers():
    return list(AuditEntry.objects.order_by("number").values_list("number", flat=True))


def purge_all_before(number, **options):
    return purge_entries(AuditEntry.objects.get(number=number).at, [], **options)


def test_old_entries_go_in_batches_and_the_rest_still_verifies(last, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    record("test.happened", None, None)
    before = numbers()
    assert purge_all_before(last + 1, dry_run=True) == len(before) - 1
    assert numbers() == before
    assert purge_all_before(last + 1) == len(before) - 1
    assert (numbers(), verify()) == ([last + 1], 1)


def test_an_emptied_log_goes_on(last):
    purge_entries(timezone.now(), [])
    assert verify() == 0
    assert record("test.happened", None, None) == last + 1
    assert verify() == 1


@pytest.mark.parametrize("place", ["actor", "subject", "owner"])
def test_it_stops_at_the_first_entry_that_names_someone_on_hold(last, place):
    held = uuid.uuid4()
    named = {"actor": None, "subject": None, place: str(held) if place == "owner" else held}
    record("test.happened", **named)
    record("test.happened", None, None)
    purge_entries(timezone.now(), [held])
    assert numbers() == [last + 1, last + 2]


@pytest.mark.parametrize("move_the_anchor", [False, True])
def test_removing_more_than_retention_did_is_noticed(last, move_the_anchor):
    purge_all_before(last - 1)
    oldest = AuditEntry.objects.filter(number=last - 1)
    if move_the_anchor:
        AuditHead.objects.update(purged_number=last - 1, purged_seal=oldest.get().seal)
    oldest.delete()
    with pytest.raises(BrokenLog, match=f"Entry {last - 1} is missing"):
        verify()


def test_it_does_not_cover_up_an_altered_entry(last):
    AuditEntry.objects.filter(number=last - 1).update(at="2001-01-01T00:00Z")
    purge_entries(timezone.now(), [])
    assert numbers() == [last - 1, last]
    with pytest.raises(BrokenLog, match=f"Entry {last - 1} was altered"):
        verify()
