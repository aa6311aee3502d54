"""What becomes of a sentence that its sources do not bear out, through each door."""

import pytest

from conversations.governance.erasure.redaction import REDACTED
from conversations.operations.counting import catch_up, totals
from tests.scripted_model import MODEL_NAME, Reply
from tests.support.clients import expect
from tests.support.exports import export_of

ASKED, WRONG = "How long is parental leave?", "Parental leave lasts 26 weeks [1]."


@pytest.fixture
def misled(asker, capable, add_documents):
    add_documents({"leave.txt": "Parental leave lasts 12 weeks. Tell your manager first."})
    capable.default = Reply(["Tell your manager first [1]. ", WRONG])
    return asker


def test_it_is_listed_marked_counted_and_exported_and_the_text_is_unchanged(misled, capable):
    answer = misled.ask(chat := misled.start(), ASKED)
    assert answer["content"] == f"Tell your manager first [1]. {WRONG}"
    assert (answer["unsupported"], answer["model"], len(capable.requests)) == (
        [WRONG],
        MODEL_NAME,
        1,
    )
    assert "Not found in the sources" in misled.turns(chat, html=True)[-1]["html"]
    source = expect(misled.get(f"conversations/{chat}/turns/{answer['id']}/source/"))
    marked = [
        part["text"] for each in source["passages"] for part in each["parts"] if part["marked"]
    ]
    assert marked == ["Tell your manager first."]
    assert "Not found in the sources:" in misled.get(f"conversations/{chat}/markdown/").text
    exported = export_of(misled).rows("turns")[-1]
    assert (exported["unsupported"], exported["model"]) == ([WRONG], MODEL_NAME)
    catch_up()
    assert (totals()["unsupported"], totals()["supported"]) == (1, 0)


def test_saying_it_again_does_not_make_it_true(misled):
    misled.ask(chat := misled.start(), ASKED)
    assert misled.ask(chat, "Say that again")["unsupported"] == [WRONG]


def test_an_answer_that_is_not_stored_is_checked_too(misled):
    body = {"model": "ragchat", "messages": [{"role": "user", "content": ASKED}]}
    reply = expect(misled.http.post(f"{misled.server.url}/v1/chat/completions", json=body))
    assert reply["ragchat"]["unsupported"] == [WRONG]


def test_a_mark_follows_its_sentence_through_a_redaction_and_goes_with_the_document(
    misled, capable, staff
):
    misled.ask(chat := misled.start(), "My manager is Quigley Farnsworth")
    capable.default = Reply([f"Tell Quigley Farnsworth first. {WRONG}"])
    misled.ask(chat, ASKED)
    expect(misled.delete(f"conversations/{chat}/turns/{misled.turns(chat)[0]['id']}/"))
    answer = misled.turns(chat)[-1]
    assert (answer["content"], answer["unsupported"]) == (f"{REDACTED} {WRONG}", [WRONG])
    expect(staff.delete(f"documents/{answer['sources'][0]['document_id']}/"))
    assert misled.turns(chat)[-1]["unsupported"] == []


def test_a_sentence_that_is_there_twice_keeps_both_marks_through_a_redaction(misled, capable):
    misled.ask(chat := misled.start(), "My manager is Quigley Farnsworth")
    capable.default = Reply([f"{WRONG} Tell Quigley Farnsworth first. {WRONG}"])
    misled.ask(chat, ASKED)
    expect(misled.delete(f"conversations/{chat}/turns/{misled.turns(chat)[0]['id']}/"))
    assert misled.turns(chat, html=True)[-1]["html"].count("Not found in the sources") == 2
