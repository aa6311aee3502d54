"""Whatever is done to its files, a source undoes nothing that staff decided."""

import shutil

import pytest

from knowledge.models import DEFAULT_COLLECTION_ID
from knowledge.sources import feeds
from tests.sources.feeding import document, found, names, problems, sync
from tests.support.clients import expect
from tests.support.sources import FILES, write

LEAVE, NEWER = "hr/leave.txt", "Parental leave lasts 13 weeks."
OLDER = FILES[LEAVE]

# Each step writes files, or deletes those that are None. A sync follows each.
HISTORIES = {
    "changed, gone and back": [{LEAVE: NEWER}, {LEAVE: None}, {LEAVE: NEWER}],
    "changed, then renamed": [{LEAVE: NEWER}, {LEAVE: None, "hr/2027.txt": NEWER}],
    "moved and changed": [{LEAVE: None, "people/Leave.txt": NEWER}],
    "gone, and back elsewhere": [{LEAVE: None}, {"old.txt": OLDER}],
    "moved past a namesake": [{LEAVE: None, "a/leave.txt": "Keys.", "z/leave.txt": OLDER}],
    "moved to a path once used": [{"prices.txt": None}, {LEAVE: None, "prices.txt": OLDER}],
    "moved over another": [{LEAVE: None, "prices.txt": OLDER}],
    "a copy of a copy": [{"v1.txt": OLDER}, {LEAVE: NEWER}, {"old/v1.txt": OLDER}],
}


def move(staff, ending, collection):
    expect(staff.patch(f"documents/{document(ending).pk}/", json={"collection": str(collection)}))


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.parametrize("decision", ["restricted", "deleted"])
def test_members_never_get_it_back(feed, share, staff, member, decision, history):
    assert "Parental" in found(member, "parental leave")
    if decision == "deleted":
        assert staff.delete(f"documents/{document(LEAVE).pk}/").is_success
    else:
        closed = staff.post("collections/", json={"name": "Closed", "restricted": True})
        move(staff, LEAVE, expect(closed, 201)["id"])
    for step in HISTORIES[history]:
        write(share, step)
        assert not sync(feed).wanted
        assert "Parental" not in found(member, "parental leave")


def test_a_namesake_of_a_published_file_is_not_published(share, add, staff, member):
    feed = add("folder", share)
    move(staff, "prices.txt", DEFAULT_COLLECTION_ID)
    write(share, {"prices.txt": None, "board/prices.txt": "The margin on melons is 80%."})
    sync(feed)
    assert "melons" in found(staff, "melons")
    assert not member.search("melons")


def test_a_copy_of_an_expired_file_is_expired(feed, share, staff):
    expect(staff.patch(f"documents/{document(LEAVE).pk}/", json={"expires_on": "2020-01-01"}))
    write(share, {"copy.txt": OLDER})
    assert sync(feed).counts["added"] == 1
    assert "Parental" not in found(staff, "parental leave")


def test_deleting_a_copy_does_not_lose_the_original_when_it_moves(feed, share, staff):
    write(share, {"hr/copy.txt": OLDER})
    sync(feed)
    assert staff.delete(f"documents/{document('copy.txt').pk}/").is_success
    (share / "hr").rename(share / "people")
    assert sync(feed).counts == {"unchanged": 1, "moved": 2, "kept out": 1}
    assert "share/people/leave.txt" in names()


def test_what_staff_deleted_stays_out_until_they_let_it_in(feed, share, staff):
    assert staff.delete(f"documents/{document(LEAVE).pk}/").is_success
    write(share, {LEAVE: NEWER})
    shutil.move(share / "hr", share / "people")
    assert sync(feed).counts["kept out"] == 1
    feeds.let_in(feed, feed.files.get(name="share/people/leave.txt").pk, staff.user)
    assert not problems(sync(feed))
    assert "share/people/leave.txt" in names()
