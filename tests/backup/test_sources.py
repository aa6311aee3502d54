import pytest

from knowledge.sources import feeds
from tests.sources.feeding import document, found, sync
from tests.support import jobs
from tests.support.sources import FILES, write

pytestmark = pytest.mark.both_profiles


def test_a_restore_brings_back_nothing_that_left_a_source_or_was_deleted(
    admin, staff, member, back_up, restore, tmp_path, settings, pass_time
):
    settings.SOURCE_ROOTS = [tmp_path]
    share = write(tmp_path / "share", FILES | {"old.txt": "Gone before the backup."})
    feed = sync(feeds.add_feed(admin, "folder", "Share", str(share), 15))
    feeds.choose_readers(feed, None, admin)
    write(share, {"old.txt": None})
    sync(feed)
    backup = back_up()
    write(share, {"prices.txt": None, "new.txt": "The bonus is 12 percent."})
    sync(feed)
    for name in ("leave.txt", "new.txt"):
        assert staff.delete(f"documents/{document(name).pk}/").is_success

    restore(backup)
    pass_time(hours=1)
    jobs.sweep()
    assert found(member, "apples, parental leave, bonus, train tickets") == FILES["hr/travel.txt"]
    feed.refresh_from_db()
    assert "A restore stopped its schedule" in feed.problem
    assert sync(feed).counts == {"unchanged": 1, "kept out": 1, "removed": 1, "added": 1}
