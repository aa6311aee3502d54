"""What a sync does and never does, shown on a folder."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from knowledge.library import documents
from knowledge.models import Passage
from knowledge.sources import feeds
from ragchat.base.errors import Conflict, Refusal
from tests.sources.feeding import document, found, names, problems, sync
from tests.support import jobs
from tests.support.sources import FILES, write
from tests.support.traces import files_holding, new_marker, tables_holding

ALL = sorted(f"share/{name}" for name in FILES)


def test_a_new_source_is_for_staff_until_they_choose_its_readers(share, add, member, staff):
    feed = add("folder", share)
    assert (names(), feed.counts) == (ALL, {"added": 3})
    assert "14 euros" in found(staff, "apples")
    assert not member.search("apples")
    opened = staff.patch(f"collections/{feed.collection_id}/", json={"restricted": False})
    assert opened.status_code == 409
    feeds.choose_readers(feed, None, staff.user)
    assert "14 euros" in found(member, "apples")


def test_readers_cannot_be_chosen_before_there_are_files_to_see(share, admin):
    feed = feeds.add_feed(admin, "folder", "Share", str(share), 0)
    with pytest.raises(Conflict):
        feeds.choose_readers(feed, None, admin)


@pytest.mark.both_profiles
def test_files_are_added_replaced_followed_and_taken_out(feed, share, member):
    leave = document("leave.txt")
    write(share, {"prices.txt": "A crate of apples costs 19 euros.", "new.md": "Dogs are welcome."})
    (share / "hr/leave.txt").rename(share / "leave.txt")
    (share / "hr/travel.txt").unlink()
    assert sync(feed).counts == {"added": 1, "replaced": 1, "moved": 1, "removed": 1}
    assert names() == ["share/leave.txt", "share/new.md", "share/prices.txt"]
    assert document("leave.txt").pk == leave.pk
    assert "19 euros" in found(member, "apples")
    assert not Passage.objects.filter(text__regex="14 euros|Train").exists()
    assert sync(feed).counts == {"unchanged": 3}


def test_the_text_of_a_removed_file_is_nowhere_and_it_can_return(feed, share, member):
    marker = new_marker()
    write(share, {"note.txt": f"The word is {marker}."})
    sync(feed)
    (share / "note.txt").unlink()
    sync(feed)
    jobs.sweep()
    assert not tables_holding(marker)
    assert not files_holding(marker)
    write(share, {"note.txt": f"The word is {marker}."})
    assert sync(feed).counts["added"] == 1
    assert marker in found(member, marker)


def test_an_unchanged_file_is_not_even_opened(feed, monkeypatch):
    monkeypatch.delattr(documents, "sha256_of")
    assert sync(feed).counts == {"unchanged": 3}


@pytest.mark.both_profiles
def test_each_file_that_is_left_out_says_why(feed, share, tmp_path, browse, admin):
    write(tmp_path, {"outside.txt": "Salaries.", "share/tool.exe": "MZ", "share/empty.txt": ""})
    (share / "link.txt").symlink_to(tmp_path / "outside.txt")
    write(share, {"a b.txt": "One.", "a  b.txt": "Two."})
    (share / "up").symlink_to(tmp_path)
    why = problems(sync(feed))
    page = browse(admin).get(f"/documents/sources/{feed.pk}/").text
    assert all(problem in page for problem in why.values())
    assert "leads out" in why.pop("share/link.txt")
    assert "not supported" in why.pop("share/tool.exe")
    assert "empty" in why.pop("share/empty.txt")
    assert "not followed" in why.pop("share/up")
    assert "almost the same name" in why.pop("share/a b.txt (another)")
    assert (why, names()) == ({}, ["share/a b.txt", *ALL])


def test_only_folders_under_the_roots_can_be_sources(share, add, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (share / "door").symlink_to(outside)
    for place in (outside, share / "door", share / ".." / ".." / outside.name):
        with pytest.raises(Refusal, match="RAGCHAT_SOURCE_ROOTS"):
            add("folder", place)


def test_a_folder_that_is_gone_removes_nothing(feed, share):
    shutil.rmtree(share)
    assert "Nothing was removed" in sync(feed).problem
    assert names() == ALL


def test_removing_most_waits_for_a_person_and_spares_what_is_back(feed, share, staff):
    shutil.rmtree(share)
    share.mkdir()
    for _ in range(2):
        assert "3 of its 3 files are gone" in sync(feed).problem
        assert names() == ALL
    write(share, {"prices.txt": FILES["prices.txt"]})
    feeds.agree_to_removal(feed, staff.user)
    assert not sync(feed).problem
    assert names() == ["share/prices.txt"]
    (share / "prices.txt").unlink()
    assert "1 of its 1" in sync(feed).problem


def test_a_subfolder_that_is_suddenly_empty_waits_too(feed, share):
    write(share, {f"{n}.txt": f"Note {n}." for n in range(3)})
    sync(feed)
    write(share, {"hr/leave.txt": None, "hr/travel.txt": None, "0.txt": None})
    assert sync(feed).counts == {"unchanged": 3, "leaving": 2, "removed": 1}


@pytest.mark.parametrize("call", ["stat", "open"])
def test_a_file_that_cannot_be_read_stops_no_other_and_is_not_lost(feed, share, monkeypatch, call):
    def refusing(path, *rest, **options):
        if path == share / "hr/prices.txt":
            raise PermissionError(13, "Permission denied")
        return real(path, *rest, **options)

    (share / "prices.txt").rename(share / "hr/prices.txt")
    write(share, {"new.txt": "Dogs are welcome."})
    real = getattr(Path, call)
    monkeypatch.setattr(Path, call, refusing)
    assert "Permission denied" in problems(sync(feed))["share/hr/prices.txt"]
    assert names() == sorted([*ALL, "share/new.txt"])


def test_a_sync_that_dies_goes_on_where_it_was(share, admin, monkeypatch, pass_time):
    real, added = documents.add_document, []

    def dying(name, *rest):
        added.append(name)
        if len(added) == 2:
            raise MemoryError
        return real(name, *rest)

    monkeypatch.setattr(documents, "add_document", dying)
    feed = sync(feeds.add_feed(admin, "folder", "Share", str(share), 0))
    assert feed.wanted
    assert len(names()) == 1
    pass_time(minutes=5)
    jobs.sweep()
    feed.refresh_from_db()
    assert (names(), feed.counts) == (ALL, {"unchanged": 1, "added": 2})


def test_it_runs_on_its_schedule_until_a_restore_stops_that(feed, share, pass_time):
    write(share, {"new.txt": "Dogs are welcome."})
    jobs.sweep()
    assert names() == ALL
    pass_time(minutes=61)
    jobs.sweep()
    assert "share/new.txt" in names()
    feeds.pause_feeds()
    write(share, {"newer.txt": "Cats are not."})
    pass_time(days=2)
    jobs.sweep()
    assert "share/newer.txt" not in names()


_NAMES = st.sampled_from(["a.txt", "b.txt", "x/a.txt", "x/c.txt", "y/a.txt"])
_TEXTS = st.sampled_from(["Apples are red.", "Pears are green.", "Plums are blue."])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(_NAMES, _TEXTS))
def test_the_documents_end_as_the_folder_is(feed, share, admin, files):
    shutil.rmtree(share)
    write(share, files).mkdir(exist_ok=True)
    sync(feed)
    feeds.agree_to_removal(feed, admin)
    sync(feed)
    served = Passage.objects.values_list("edition__document__filename", "text")
    assert sorted(served) == sorted((f"share/{name}", text) for name, text in files.items())


def test_the_command_syncs_once_with_the_access_of_ingest(share, member, capsys):
    def ingest(*options):
        call_command("ingest", share, *options)
        return capsys.readouterr().out.splitlines()[-1]

    ingest()
    assert ingest("--sync") == "3 unchanged"
    (share / "prices.txt").unlink()
    ingest()
    assert "14 euros" in found(member, "apples")
    assert ingest("--sync") == "2 unchanged, 1 removed"
    assert "euros" not in found(member, "apples")
    shutil.rmtree(share / "hr")
    with suppress(CommandError):
        ingest("--sync")
    assert "--yes" in "".join(capsys.readouterr())
    assert len(names()) == 2
    assert ingest("--sync", "--yes") == "2 removed"


@pytest.mark.both_profiles
def test_the_command_keeps_two_folders_of_one_name_apart(share, tmp_path, member, capsys):
    other = write(tmp_path / "paris/share", {"prices.txt": "Apples are free."})
    call_command("ingest", share, "--sync")
    with pytest.raises(CommandError):
        call_command("ingest", other, "--sync")
    assert "has the same name" in capsys.readouterr().err
    assert "14 euros" in found(member, "apples")
