"""A file that should not have been uploaded: holding it, and finding out who had it."""

import pytest

from conversations.governance.models import Inquiry
from knowledge.ingestion.screening import CARD, KEY, NATIONAL_ID, screened
from knowledge.models import Document, Sighting
from knowledge.parsers.types import Parsed, Section
from tests.support import jobs
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.traces import has_figure, tables_holding

CARDS = "name,card\nZoë Quigley,4539 1488 0343 6467\nAl Brandt,5425233430109903\n"
ASKED = "What is Quigley's card?"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (CARD, "Paid with 4539-1488-0343-6467."),
        (CARD, "3742 454554 00126"),
        (CARD, "4539148803436467 " + " ".join(f"DE89 4704 0044 0532 013{n} 00" for n in range(9))),
        (NATIONAL_ID, "SSN: 536-90-4399"),
        (NATIONAL_ID, "NI number JG 10 37 59 A"),
        (NATIONAL_ID, "DNI 54362315K"),
        (NATIONAL_ID, "2 55 08 14 168 025 38"),
        (NATIONAL_ID, "811228-9874"),
        (NATIONAL_ID, "131052-308T"),
        (NATIONAL_ID, "529.982.247-25"),
        (NATIONAL_ID, "身份证11010519491231002X"),
        (KEY, "key=AKIA" + "Q7RZ3LMW5TXB2HNC"),
        (KEY, "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY2zA4"),
        (KEY, "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow+IBAAK/CAQ" * 4),
        (None, "Paid with 4539 1488 0343 6468, or ring 0113 496 0000. ISBN 978-3-16-148410-0."),
        (None, "Pi is 3.4539148803436467, and the id is 31365bce-4539-1488-0343-6467aa5aa."),
        (None, " ".join(str(4539148803436400 + n) for n in range(100))),
        (
            None,
            "Write it as 123-45-6789 or AB123456C. Set sk-"
            + "X" * 30
            + " or AKIAIOSFODNN7EXAMPLE.",
        ),
        (None, "The file begins with -----BEGIN PRIVATE KEY----- and ends likewise."),
    ],
)
def test_what_is_found(kind, text):
    assert screened(Parsed((Section(text),)))["findings"] == ({kind: 1} if kind else {})


def reaches(member, pk):
    ways = {
        "search": "Quigley" in str(member.search(ASKED)),
        "answer": "4539" in member.ask(member.start(), ASKED)["content"],
        "list": "cards.csv" in member.get("documents/").text,
        "file": member.get(f"documents/{pk}/file/").status_code == 200,
        "passages": member.get(f"documents/{pk}/passages/").status_code == 200,
    }
    return [way for way, does in ways.items() if does]


@pytest.mark.both_profiles
def test_it_is_ready_but_held_until_staff_confirm_this_version(staff, member):
    document = staff.add("cards.csv", CARDS)
    pk = document["id"]
    assert (document["status"], document["held"]) == ("ready", True)
    assert "2 card numbers" in document["warning"] and "4539" not in document["warning"]
    assert reaches(member, pk) == []
    assert not expect(staff.patch(f"documents/{pk}/", json={"held": False}))["held"]
    assert len(reaches(member, pk)) == 5
    assert staff.add("cards.csv", f"{CARDS}Bo,4916338506082832\n")["held"]
    assert reaches(member, pk) == []


def test_a_file_that_has_not_been_read_is_not_given_to_members(staff, member):
    pk = expect(staff.upload("cards.csv", CARDS), 202)["id"]
    assert member.get(f"documents/{pk}/file/").status_code == 403


def test_what_an_earlier_release_stored_is_looked_through(staff):
    pk = staff.add("cards.csv", CARDS)["id"]
    Document.objects.update(findings=None, held=False)
    jobs.sweep()
    assert expect(staff.get(f"documents/{pk}/"))["held"]


@pytest.mark.both_profiles
def test_an_admin_with_a_reason_sees_who_had_it_even_after_it_is_deleted(
    staff, make_client, office, browse
):
    pk = staff.add("cards.csv", CARDS)["id"]
    expect(staff.patch(f"documents/{pk}/", json={"held": False}))
    asker, downloader, searcher, bystander = (make_client() for _ in range(4))
    asker.ask(chat := asker.start(), ASKED)
    expect(asker.delete(f"conversations/{chat}/"))
    downloader.get(f"documents/{pk}/file/")
    searcher.search(ASKED)
    assert "cards.csv" in office.get("/admin/audit/").text
    expect(staff.delete(f"documents/{pk}/"))
    assert "cards.csv" not in office.get("/admin/audit/").text
    address = f"/admin/leaks/{pk}/"
    assert address in office.get("/admin/leaks/").text

    def named(page):
        return [
            each.user.username in page.text for each in (asker, downloader, searcher, bystander)
        ]

    assert not any(named(office.get(address)) + named(office.post(address, {"reason": " "})))
    assert named(office.post(address, {"reason": "Incident 7"})) == [True, True, True, False]
    assert "Incident 7" in browse(asker.user).get("/privacy/").text
    assert [row["how"] for row in export_of(downloader).rows("sightings")] == ["file"]
    expect(downloader.delete("me/"))
    assert Sighting.objects.count() == 2


def test_sightings_are_kept_for_a_year(staff, member, pass_time):
    member.get(f"documents/{staff.add('a.txt', 'Visitors park here.')['id']}/file/")
    for days, left in ((364, 1), (2, 0)):
        pass_time(days=days)
        jobs.sweep()
        assert Sighting.objects.count() == left


def test_an_admin_finds_the_documents_that_name_somebody_and_the_name_is_not_kept(staff, office):
    staff.add("cards.csv", CARDS)
    staff.add("minutes.txt", "Present: QUIGLEY, Zoe M., and others.")
    staff.add("other.txt", "Zoe Brandt spoke at some length to Tom Quigley.")

    def found(name, reason="A request"):
        page = office.post("/admin/leaks/", {"name": name, "reason": reason}).text
        listed = page.partition('id="mentions"')[2].partition("</ul>")[0]
        return [each for each in ("cards", "minutes", "other") if f"<bdi>{each}." in listed]

    assert (found("Zoe Quigley", ""), found("zoe quigley")) == ([], ["cards", "minutes"])
    assert (found("Ann Zorblat"), tables_holding("Zorblat")) == ([], set())
    assert [each.reason for each in Inquiry.objects.all()] == ["A request"] * 2


def test_a_clean_version_does_not_give_back_the_held_ones_cards(staff, member):
    pk = staff.add("cards.csv", CARDS)["id"]
    Document.objects.update(findings={}, held=False)  # as the last release left it
    assert "4539" in member.ask(chat := member.start(), "What is Quigley's card?")["content"]
    Document.objects.update(findings=None)
    jobs.sweep()
    assert expect(staff.get(f"documents/{pk}/"))["held"]
    assert not has_figure(member.turns(chat), 4539)
    staff.add("cards.csv", "name,town\nZoë Quigley,Leeds\n")
    assert not has_figure(member.turns(chat), 4539)
