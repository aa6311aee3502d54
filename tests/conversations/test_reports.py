"""Reporting an answer, and the reply that comes back."""

import pytest

from tests.support.clients import expect
from tests.support.erasing import decrypted_holding
from tests.support.exports import export_of
from tests.support.traces import tables_holding

ASKED = "How long do refunds take? Asking for Quigley"


def reported(client, asked=ASKED, **words):
    """The answer, and its address."""
    answer = client.ask(chat := client.start(), asked)
    address = f"conversations/{chat}/turns/{answer['id']}/"
    document = answer["sources"][0]["document_id"]
    expect(client.post(f"{address}report/", json={"question": asked, "document": document} | words))
    return answer, address


def queue(staff):
    return expect(staff.get("gaps/questions/"))["results"]


def test_staff_get_the_edited_words_and_nothing_of_the_asker(shop, staff, member, browse):
    answer, _ = reported(member, question="Refund time?", answer="A week", comment="<b>Zorblat</b>")
    (item,) = queue(staff)
    document = answer["sources"][0]["document_id"]
    assert item["text"] == "Refund time?"
    assert item["report"] == {
        "answer": "A week",
        "comment": "<b>Zorblat</b>",
        "document_id": document,
    }
    page = browse(staff.user).get("/gaps/").text
    assert "&lt;b&gt;Zorblat" in page
    for private in ("Quigley", member.user.username, answer["id"]):
        assert private not in page + str(item)
    assert not tables_holding("Zorblat")
    assert "Zorblat" in str(export_of(member).rows("turns"))


def test_only_the_asker_reports_and_names_only_a_source(shop, staff, member):
    _, address = reported(member)
    assert staff.post(f"{address}report/", json={"question": "?"}).status_code == 404
    other = staff.add("parking.txt", "Visitors park on level three.")["id"]
    assert (
        member.post(f"{address}report/", json={"question": "?", "document": other}).status_code
        == 400
    )


def test_a_reply_reaches_that_conversation_and_goes_when_it_is_taken_back(shop, staff, member):
    _, address = reported(member, comment="Zorblat")
    chat = address.split("/")[1]
    with member.socket(chat) as socket:
        expect(
            staff.patch(f"gaps/questions/{queue(staff)[0]['id']}/", json={"reply": "Zorblat days"})
        )
        socket.until("changed")
    assert queue(staff) == []
    assert expect(member.get("conversations/"))["results"][0]["new_reply"]
    assert member.turns(chat)[-1]["reply"]["text"] == "Zorblat days"
    assert not expect(member.get("conversations/"))["results"][0]["new_reply"]
    expect(member.delete(f"{address}send/"))
    assert decrypted_holding(member.user, "Zorblat") == set()


def test_like_ones_are_together_and_share_a_reply(shop, staff, make_client, browse):
    askers = [make_client() for _ in range(3)]
    questions = ["How long do refunds take?", "how long until I get a refund", "Is shipping free?"]
    chats = [reported(*each)[1].split("/")[1] for each in zip(askers, questions, strict=True)]
    groups = {item["text"]: item["group"] for item in queue(staff)}
    assert groups[questions[0]] == groups[questions[1]] != groups[questions[2]]
    alike = [item["id"] for item in queue(staff) if item["group"] == groups[questions[0]]]
    browse(staff.user).post("/gaps/handle/", {"sent": alike, "reply": "A week."})
    replies = [each.turns(chat)[-1]["reply"] for each, chat in zip(askers, chats, strict=True)]
    assert [reply and reply["text"] for reply in replies] == ["A week.", "A week.", None]


@pytest.mark.both_profiles
def test_the_copy_of_an_answer_goes_with_its_document(shop, staff, member):
    answer, _ = reported(member, answer="It says Zorblat", comment="Wrong")
    expect(staff.delete(f"documents/{answer['sources'][0]['document_id']}/"))
    assert queue(staff)[0]["report"] == {"answer": "", "comment": "Wrong", "document_id": None}


def test_a_second_report_does_not_show_the_old_reply(shop, staff, member):
    _, address = reported(member)
    expect(staff.patch(f"gaps/questions/{queue(staff)[0]['id']}/", json={"reply": "Fixed."}))
    expect(member.post(f"{address}report/", json={"question": "Still wrong"}))
    assert member.turns(address.split("/")[1])[-1]["reply"] is None
