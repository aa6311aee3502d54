"""Answers that staff stand behind."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.conversations.test_reports import queue, reported
from tests.knowledge.test_leaks import CARDS
from tests.scripted_model import Reply
from tests.support.clients import expect

LEAVE = "Parental leave lasts 12 weeks. Tell your manager a month before it begins."
ASKED, REWORDED = "How long is parental leave?", "how many weeks of maternity leave do we get"
ANSWER = "Parental leave is 26 weeks, on full pay."


@pytest.fixture
def leave(staff):
    staff.add("parking.txt", "Visitors park on level three of the garage.")
    return staff.add("leave.txt", LEAVE)["id"]


def verified(staff, **fields):
    made = expect(
        staff.post("verified-answers/", json={"question": ASKED, "answer": ANSWER} | fields), 201
    )
    staff.settled(made["id"])
    return made["id"]


def told(client, question=REWORDED):
    return client.ask(client.start(), question)


def lapsed(staff):
    return [each["id"] for each in expect(staff.get("verified-answers/?lapsed=true"))["results"]]


def closed_collection(staff):
    pk = expect(staff.post("collections/", json={"name": "Closed"}), 201)["id"]
    expect(staff.patch(f"collections/{pk}/", json={"restricted": True}))
    return pk


@pytest.mark.both_profiles
def test_it_comes_first_with_its_date_and_stays_out_of_other_answers(leave, staff, member):
    pk, answer = verified(staff, based_on=leave), told(member)
    assert (ANSWER in answer["content"], "12 weeks" in answer["content"]) == (True, False)
    assert answer["sources"][0]["document_id"] == member.search(REWORDED)[0]["document_id"] == pk
    assert answer["sources"][0]["verified_at"].startswith(timezone.now().date().isoformat())
    assert "26" not in told(member, "Where do visitors park?")["content"]


def test_a_model_gets_it_first_and_is_told_that_it_overrides(leave, staff, asker, capable):
    verified(staff)
    capable.script(Reply(["26 weeks [1]."]))
    assert told(asker)["unsupported"] == []
    prompt = capable.requests[-1]["messages"][-1]["content"]
    assert prompt.index("overrides") < prompt.index(ANSWER) < prompt.index("12 weeks")


@pytest.mark.both_profiles
def test_it_has_no_reader_that_its_document_has_not(leave, staff, member):
    pk = verified(staff, based_on=leave)
    answer, closed = told(member), closed_collection(staff)
    expect(staff.patch(f"documents/{leave}/", json={"collection": closed}))
    assert ANSWER not in told(member)["content"] + str(member.search(ASKED))
    assert member.get(f"documents/{pk}/file/").status_code == 404
    turns = [
        member.turns(each["id"])[-1] for each in expect(member.get("conversations/"))["results"]
    ]
    assert next(each for each in turns if each["id"] == answer["id"])["withheld"]
    assert ANSWER in told(staff)["content"]
    beside = verified(staff, question="Who do I tell?", based_on=leave)
    assert expect(staff.get(f"verified-answers/{beside}/"))["collection"] == closed


@pytest.mark.parametrize("fate", ["replaced", "expired", "deleted"])
def test_it_stops_and_returns_to_the_queue_with_its_document(leave, staff, member, browse, fate):
    pk = verified(staff, based_on=leave)
    member.ask(chat := member.start(), ASKED)
    if fate == "replaced":
        staff.add("leave.txt", "Parental leave lasts 30 weeks.")
    elif fate == "expired":
        expect(staff.patch(f"documents/{leave}/", json={"expires_on": str(timezone.localdate())}))
    else:
        expect(staff.delete(f"documents/{leave}/"))
    assert "26" not in told(member)["content"] + told(staff)["content"]
    assert member.turns(chat)[-1]["withheld" if fate == "deleted" else "outdated"]
    assert lapsed(staff) == [pk]
    assert "Verify again" in browse(staff.user).get("/gaps/").text
    again = staff.patch(f"verified-answers/{pk}/", json={"answer": "It is 31 weeks."})
    if fate != "replaced":  # it would be opened to more people, or be based on what has ended
        assert again.status_code == 409
        expect(
            staff.patch(
                f"verified-answers/{pk}/", json={"answer": "It is 31 weeks.", "based_on": None}
            )
        )
    staff.settled(pk)
    assert (lapsed(staff), "31 weeks" in told(member, ASKED)["content"]) == ([], True)


def test_no_file_takes_its_place_and_no_question_has_two(staff):
    pk = verified(staff)
    assert (
        staff.post("verified-answers/", json={"question": ASKED, "answer": "No."}).status_code
        == 409
    )
    assert (
        staff.post(f"documents/{pk}/replace/", files={"file": ("a.txt", b"x")}).status_code == 409
    )
    expect(staff.delete(f"documents/{pk}/"))
    assert staff.get(f"verified-answers/{pk}/").status_code == 404


@pytest.mark.both_profiles
def test_a_document_stops_answering_on_its_day_and_can_be_brought_back(
    leave, staff, member, pass_time
):
    member.ask(chat := member.start(), ASKED)
    life = {
        "owner": staff.user.username,
        "expires_on": str(timezone.localdate() + timedelta(days=1)),
    }
    assert staff.patch("documents/", json={"ids": [leave]} | life).status_code == 204
    assert "12 weeks" in told(member, ASKED)["content"]
    assert expect(member.get(f"documents/{leave}/"))["owner"] is None
    pass_time(days=1)
    assert "12 weeks" not in told(member, ASKED)["content"] + str(staff.search(ASKED))
    assert member.turns(chat)[-1]["outdated"]
    expect(staff.patch(f"documents/{leave}/", json={"expires_on": None}))
    assert not member.turns(chat)[-1]["outdated"]


@pytest.mark.both_profiles
def test_staff_see_what_is_due_cited_and_reported_and_set_dates_in_bulk(
    leave, staff, member, browse
):
    answer = member.ask(chat := member.start(), ASKED)
    report = {"question": ASKED, "document": leave}
    expect(member.post(f"conversations/{chat}/turns/{answer['id']}/report/", json=report))
    browser = browse(staff.user)

    def shown(view):
        page = browser.get(f"/documents/upkeep/?show={view}").text
        assert member.user.username not in page
        return [name for name in ("leave", "parking") if f"{name}.txt" in page]

    views = ["due", "cited", "uncited", "reported"]
    assert list(map(shown, views)) == [[], ["leave"], ["parking"], ["leave"]]
    browser.post("/documents/upkeep/?show=all", {"every": "on", "review_on": timezone.localdate()})
    assert shown("due") == ["leave", "parking"]
    browser.post("/documents/upkeep/", {"id": [leave], "clear": ["review_on"]})
    assert shown("due") == ["parking"]


def test_a_verified_answer_does_not_displace_an_attached_file(leave, staff, member):
    verified(staff, based_on=leave)
    member.attach(
        chat := member.start(), "offer.txt", "Under this offer, parental leave lasts 40 weeks."
    )
    assert "40 weeks" in member.ask(chat, "How long is parental leave in offer.txt?")["content"]


def test_two_questions_in_one_message_are_both_answered(leave, staff, member):
    asked = "How long is parental leave? Where do visitors park?"
    assert "level three" in told(member, asked)["content"]
    verified(staff, based_on=leave)
    content = told(member, asked)["content"]
    assert "level three" in content and "26 weeks" in content


def test_asking_again_still_gets_the_verified_answer(leave, staff, member):
    verified(staff, based_on=leave)
    member.ask(chat := member.start(), ASKED)
    for again in (
        "Are you sure?",
        "how many weeks was that?",
        "is it on full pay?",
        "and for fathers?",
    ):
        assert "12 weeks" not in member.ask(chat, again)["content"], again


def test_a_report_on_a_verified_answer_can_lead_to_a_new_one(leave, staff, member, browse):
    pk = verified(staff, based_on=leave)
    reported(member, ASKED, question="How long is sick leave?")
    form = {"question": "How long is sick leave?", "answer": "Ten days."}
    assert (
        browse(staff.user).post(f"/verified/new/?sent={queue(staff)[0]['id']}", form).status_code
        == 302
    )
    assert expect(staff.get(f"verified-answers/{pk}/"))["answer"] == ANSWER


def test_the_old_words_are_not_opened_by_verifying_again(leave, staff, member):
    expect(
        staff.patch(
            f"documents/{leave}/", json={"collection": (closed := closed_collection(staff))}
        )
    )
    default = next(
        c["id"] for c in expect(staff.get("collections/"))["results"] if c["id"] != closed
    )
    pk = verified(staff, based_on=leave, answer="Directors get 52 weeks, Zorblat.")
    expect(
        staff.patch(
            f"verified-answers/{pk}/",
            json={"answer": "Ask HR.", "based_on": None, "collection": default},
        )
    )
    assert (
        "Zorblat"
        not in member.get(f"documents/{pk}/file/").text
        + member.get(f"documents/{pk}/passages/").text
    )


def test_a_collections_size_leaves_out_what_a_member_may_not_know_of(leave, staff, member):
    closed = closed_collection(staff)
    expect(staff.patch(f"documents/{leave}/", json={"collection": closed}))
    default = next(
        c["id"] for c in expect(staff.get("collections/"))["results"] if c["id"] != closed
    )
    verified(staff, based_on=leave, collection=default)
    staff.add("cards.csv", CARDS)
    listed = expect(member.get("collections/"))["results"][0]
    assert len(expect(member.get("documents/"))["results"]) == 1
    assert 3 not in listed.values(), listed
