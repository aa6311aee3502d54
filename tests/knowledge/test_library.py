"""What members see of the documents, and chats that are limited to some."""

import pytest

from tests.export.test_import import bring
from tests.support.clients import expect

ASKED = "How many weeks of leave are there?"


@pytest.fixture
def ids(staff):
    closed = expect(staff.post("collections/", json={"name": "Board", "restricted": True}), 201)
    oslo = expect(staff.post("collections/", json={"name": "Oslo"}), 201)
    return {
        "closed": closed["id"],
        "oslo": oslo["id"],
        "paris": staff.add("paris.txt", "Leave in <b>Paris</b> is 5 weeks.")["id"],
        "norway": staff.add("no.txt", "Leave in Oslo is 7 weeks.", collection=oslo["id"])["id"],
        "board": staff.add("board.txt", "Leave is 9 weeks.", collection=closed["id"])["id"],
    }


def cited(client, chat):
    turn = str(client.ask(chat, ASKED))
    return [name for name in ("paris.txt", "no.txt", "board.txt") if name in turn]


def test_a_member_browses_searches_and_reads_only_what_is_theirs(ids, member, browse):
    browser = browse(member.user)
    for page in (browser.get("/library/"), browser.post("/library/", {"q": "weeks of leave"})):
        assert "paris.txt" in page.text
        assert "board" not in page.text.lower().replace("keyboard", "").replace("dashboard", "")
    assert "paris.txt" not in browser.post("/library/", {"q": "no.txt"}).text
    assert "paris.txt" not in browser.get("/library/", {"collection": ids["oslo"]}).text
    assert "&lt;b&gt;Paris" in browser.get(f"/library/{ids['paris']}/").text
    assert browser.get(f"/library/{ids['board']}/").status_code == 404


@pytest.mark.both_profiles
def test_a_chat_searches_only_what_it_is_limited_to(ids, member):
    chat = member.start(limited_to=[ids["paris"]])
    assert cited(member, chat) == ["paris.txt"]
    assert cited(member, member.start(limited_to=[ids["oslo"]])) == ["no.txt"]
    assert (
        expect(member.patch(f"conversations/{chat}/", json={"limited_to": []}))["limited_to"] == []
    )


@pytest.mark.parametrize("choice", ["closed", "board"])
def test_a_limit_gives_no_access(ids, member, choice):
    assert member.post("conversations/", json={"limited_to": [ids[choice]]}).status_code == 404


def test_a_limit_whose_document_is_gone_does_not_widen(ids, member, staff):
    chat = member.start(limited_to=[ids["paris"]])
    assert staff.delete(f"documents/{ids['paris']}/").is_success
    assert not cited(member, chat)


def test_failed_documents_are_retried_together(staff):
    failed = [staff.add(f"{name}.pdf", b"%PDF-1.4 broken" + name.encode())["id"] for name in "ab"]
    staff.add("fine.txt", "Leave is 5 weeks.")
    assert expect(staff.post("documents/retry/"), 202) == {"documents": 2}
    assert [expect(staff.get(f"documents/{pk}/"))["status"] for pk in failed] == ["pending"] * 2


def test_a_limit_survives_export_and_import(ids, member, make_client):
    member.ask(member.start(limited_to=[ids["paris"]]), ASKED)
    other = make_client()
    bring(other, member.get("me/export/").content)
    assert other.user.conversations.get().limited_to == [ids["paris"]]
