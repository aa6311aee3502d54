"""An answer is erased, withheld or marked out of date with the documents that it rests on."""

import re
import threading

import pytest

from conversations.answering import running
from conversations.governance.erasure.sources import ERASED
from conversations.governance.holds import place_hold
from conversations.history.standing import WITHHELD
from conversations.transfer.export.streaming import zip_pieces
from ragchat.accounts import groups
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, decrypted_holding, erased, said
from tests.support.exports import Export, export_of
from tests.support.following import new_collection, replace, restrict, ways_to
from tests.support.remembering import consent, settle, talk_until_summarised

MERGER = "The board agreed a price of 48 million pounds for the merger with Harlow."
QUESTION, PRICE = "What price was agreed for the merger?", "48 million"
EVERY_WAY = {"page", "search", "download", "export", "recall"}


@pytest.fixture
def deals(staff):
    return new_collection(staff, "Deals")


@pytest.fixture
def merger(staff, deals):
    return staff.add("merger.md", MERGER, collection=deals)


@pytest.fixture
def echo(model):
    """Repeats the price whenever it is shown it, in answers and summaries alike."""

    def reply(request):
        is_shown = PRICE in str(request["messages"])
        return Reply([f"The price was {PRICE}." if is_shown else "They talked of this and that."])

    model.default = reply


@pytest.fixture
def asked(asker, merger, echo):
    """A conversation whose summary, and one answer, have the price."""
    conversation = consent(asker).start()
    asker.ask(conversation, QUESTION)
    talk_until_summarised(asker, conversation)
    assert "memory.Summary" in decrypted_holding(asker.user, PRICE)
    assert ways_to(asker, PRICE) == EVERY_WAY
    return conversation


def reaches_a_prompt(asker, model, conversation):
    model.requests.clear()
    model.rewrites.clear()
    for where in (conversation, asker.start()):
        asker.ask(where, "What did you tell me earlier about the price and the refunds?")
    talk_until_summarised(asker, conversation)
    assert model.requests
    return PRICE in str(model.requests + model.rewrites)


@pytest.mark.both_profiles
def test_deleting_a_document_erases_what_a_model_wrote_from_it(
    staff, asker, model, merger, asked, shop
):
    counts = erased(staff, f"documents/{merger['id']}/")
    assert (counts["answers"], counts["summaries"]) == (1, 1)
    settle(asker)
    assert said(asker, asked)[:2] == [QUESTION, ERASED]
    assert not decrypted_holding(asker.user, PRICE) and not ways_to(asker, PRICE)
    assert not reaches_a_prompt(asker, model, asked)


@pytest.mark.both_profiles
def test_an_answer_is_withheld_until_access_returns(staff, asker, model, deals, asked, shop):
    preview = expect(staff.get(f"collections/{deals}/withholding/"))
    assert preview == {"answers": 1, "people": 1}
    restrict(staff, deals)
    answer = asker.turns(asked)[1]
    assert (answer["withheld"], answer["content"], answer["sources"]) == (True, WITHHELD, [])
    assert not ways_to(asker, PRICE)
    assert not reaches_a_prompt(asker, model, asked)

    restrict(staff, deals, False)
    assert ways_to(asker, PRICE) == EVERY_WAY
    talk_until_summarised(asker, asked)
    assert "memory.Summary" in decrypted_holding(asker.user, PRICE)


def test_a_quotation_is_withheld_from_someone_who_leaves_the_group(staff, member, deals, merger):
    board = groups.create_group("Board", staff.user)
    groups.add_member(board, member.user, staff.user)
    member.ask(consent(member).start(), QUESTION)
    settle(member)
    preview = staff.get(f"collections/{deals}/withholding/", params={"group": str(board.pk)})
    assert expect(preview)["answers"] == 0
    expect(staff.patch(f"collections/{deals}/", json={"groups": [str(board.pk)]}))
    assert ways_to(member, PRICE) >= EVERY_WAY - {"recall"}
    groups.remove_member(board, member.user, staff.user)
    assert not ways_to(member, PRICE)


def test_moving_a_document_withholds_the_answers_that_the_preview_counted(staff, member, merger):
    member.ask(conversation := member.start(), QUESTION)
    staff.ask(own := staff.start(), QUESTION)
    address, secret = f"documents/{merger['id']}/", {"collection": new_collection(staff, "X", True)}
    assert expect(staff.get(f"{address}withholding/", params=secret)) == {"answers": 1, "people": 1}
    expect(staff.patch(address, json=secret))
    assert member.turns(conversation)[1]["withheld"] and not staff.turns(own)[1]["withheld"]


@pytest.mark.both_profiles
def test_an_answer_from_a_replaced_document_is_read_but_never_sent(
    staff, asker, model, merger, asked, shop
):
    replace(staff, merger, "The board agreed a price for the merger with Harlow.")
    assert asker.turns(asked)[1]["outdated"]
    assert "Out of date" in asker.get(f"conversations/{asked}/markdown/").text
    assert ways_to(asker, PRICE) == EVERY_WAY - {"recall"}
    assert not reaches_a_prompt(asker, model, asked)

    model.script(Reply(["The board agreed one [1]."]))
    asker.ask(later := asker.start(), QUESTION)
    assert erased(staff, f"documents/{merger['id']}/outdated-answers/")["answers"] == 1
    assert not decrypted_holding(asker.user, PRICE)
    assert said(asker, later)[1] == "The board agreed one [1]."


@pytest.mark.parametrize(
    ("message", "reply", "rests_on_it"),
    [
        ("Say it more simply", "It cost 48 million.", True),
        ("Say that in German", "Der Vorstand einigte sich auf achtundvierzig Millionen.", True),
        ("How long do refunds take?", "Five to seven days, and Harlow is the other party.", True),
        ("How long do refunds take?", "Refunds take 5 to 7 business days [1].", False),
        ("Thanks", "You are welcome.", False),
    ],
)
def test_a_later_answer_goes_only_if_it_rewords_or_repeats(
    staff, asker, model, merger, shop, message, reply, rests_on_it
):
    conversation = asker.start()
    model.script(Reply([f"It was {PRICE}, agreed with Harlow [1]."]), Reply([reply]))
    asker.ask(conversation, QUESTION)
    written = asker.ask(conversation, message)["content"]
    erased(staff, f"documents/{merger['id']}/")
    assert said(asker, conversation) == [
        QUESTION,
        ERASED,
        message,
        ERASED if rests_on_it else written,
    ]


def test_a_footnotes_mark_does_not_explain_a_figure_from_another_document(
    staff, asker, model, merger
):
    staff.add("talks.md", "The price for the merger was agreed in March.[48]")

    def reply(request):
        number = re.search(r"\[(\d)\]\nThe price for", request["messages"][-1]["content"])[1]
        return Reply([f"It was agreed in March [{number}], at 48."])

    model.default = reply
    assert len(asker.ask(asker.start(), QUESTION)["sources"]) == 2
    assert erased(staff, f"documents/{merger['id']}/")["answers"] == 1


def test_a_rewording_rests_on_all_that_it_rewords(staff, asker, model, merger):
    closing = staff.add("closing.md", "At the agreed merger price, the Leeds office will shut.")
    first, second = (
        f"{PRICE} [1]. The Leeds office will shut [2].",
        "48 Millionen. Das Büro schließt.",
    )
    model.script(Reply([first]), Reply([second]))
    assert len(asker.ask(conversation := asker.start(), QUESTION)["sources"]) == 2
    assert asker.ask(conversation, "Say that in German")["content"] == second
    assert erased(staff, f"documents/{closing['id']}/")["answers"] == 2


def test_a_preview_does_not_quote_a_withheld_answer(staff, asker, model, deals, merger):
    conversation = asker.start()
    model.script(Reply(["Noted."]), Reply([f"For Project Nightjar it was {PRICE} [1]."]))
    asker.ask(conversation, "I work on Project Nightjar.")
    asker.ask(conversation, QUESTION)
    address = f"{address_of_turn(asker, conversation, 0)}?preview=true"
    assert PRICE in asker.delete(address).text
    restrict(staff, deals)
    preview = expect(asker.delete(address))
    assert preview["erased"]["redacted_answers"] == 1 and PRICE not in str(preview)


def test_an_answer_being_written_ends_when_access_does(staff, asker, model, deals, merger):
    model.script(Reply(["It was", f" {PRICE}."], hold=threading.Event(), hold_after=1))
    with asker.socket(asker.start()) as socket:
        socket.send("ask", content=QUESTION)
        socket.read_until("It was")
        restrict(staff, deals)
        assert socket.until("done")[-1]["turn"]["status"] == "failed"
    model.wait_for(disconnects=1)


def test_one_who_joins_it_after_access_ended_gets_none_of_its_sources(
    staff, asker, model, deals, merger, monkeypatch
):
    monkeypatch.setattr(running, "CHECKPOINT_SECONDS", 60)  # or it would have ended by then
    model.script(Reply(["It was", f" {PRICE}."], hold=threading.Event(), hold_after=1))
    with asker.socket(conversation := asker.start(), "?html=true") as socket:
        socket.send("ask", content=QUESTION)
        turn = socket.receive()["turn"]
        assert PRICE in str(socket.until("rendered"))
    restrict(staff, deals)
    with asker.socket(conversation, "?html=true") as socket:
        socket.send("resume", turn=turn, offset=0)
        assert PRICE not in str(socket.until("rendered"))


def test_an_answer_that_was_only_shown_a_document_stays(staff, asker, model, merger):
    staff.add("date.md", "The board agreed that the merger with Harlow closes on 3 May.")
    model.script(Reply(["It closes on 3 May."]))
    answer = asker.ask(conversation := asker.start(), "What did the board agree on the merger?")
    assert len(answer["sources"]) == 2
    assert "answers" not in erased(staff, f"documents/{merger['id']}/")
    assert said(asker, conversation)[1] == answer["content"]
    assert not decrypted_holding(asker.user, PRICE)


def test_an_answer_being_written_from_a_deleted_document_fails(staff, asker, model, merger):
    model.script(Reply([f"It was {PRICE}", " pounds."], hold=threading.Event(), hold_after=1))
    with asker.socket(asker.start()) as socket:
        socket.send("ask", content=QUESTION)
        socket.read_until("It was")
        expect(staff.delete(f"documents/{merger['id']}/"))
        assert socket.until("done")[-1]["turn"]["status"] == "failed"
    assert not decrypted_holding(asker.user, PRICE)


def test_removing_an_attached_file_erases_what_a_model_wrote_from_it(asker, echo):
    file = asker.attach(conversation := asker.start(), "merger.md", MERGER)
    assert PRICE in asker.ask(conversation, QUESTION)["content"]
    assert erased(asker, f"conversations/{conversation}/attachments/{file['id']}/")["answers"] == 1
    assert not decrypted_holding(asker.user, PRICE)


def erase_whole(staff, document):
    expect(staff.delete(f"documents/{document['id']}/"))


def erase_old_version(staff, document):
    replace(staff, document, "The board agreed a price for the merger with Harlow.")
    expect(staff.delete(f"documents/{document['id']}/outdated-answers/"))


@pytest.mark.parametrize("erase", [erase_whole, erase_old_version])
def test_what_a_hold_keeps_of_it_is_for_admins_alone(staff, asker, make_user, merger, asked, erase):
    place_hold(asker.user, admin := make_user("admin"))
    erase(staff, merger)
    assert not ways_to(asker, PRICE)
    assert PRICE in Export(b"".join(zip_pieces(asker.user, admin))).text


@pytest.mark.parametrize("erase", [erase_whole, erase_old_version])
@pytest.mark.parametrize("is_deleted_first", [True, False])
def test_an_imported_answer_follows_its_document(
    staff, make_client, member, merger, is_deleted_first, erase
):
    member.ask(member.start(), QUESTION)
    export, other = export_of(member), make_client()
    if is_deleted_first:
        erase(staff, merger)
    expect(other.post("me/import/", files={"file": ("me.zip", export.content)}), 201)
    if not is_deleted_first:
        assert "page" in ways_to(other, PRICE)
        erase(staff, merger)
    assert not decrypted_holding(other.user, PRICE)
