import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from uuid import uuid4

import pytest
from django.apps import apps
from django.utils import timezone
from websockets.exceptions import ConnectionClosed

from conversations.answering.exchange import Draft
from conversations.answering.links import EvidenceGone, store_evidence
from conversations.answering.questions import store_question
from conversations.answering.store import store_answer
from conversations.assistants.models import Step
from conversations.governance.erasure.erasing import erase
from conversations.governance.inquiries import documents_naming
from conversations.governance.models import HeldRow, Hold, Look
from conversations.governance.policies import POLICIES
from conversations.governance.retention import set_retention
from conversations.history.conversations import start_conversation
from conversations.memory.models import MemoryJob
from conversations.models import Import, Tombstone, Trace, Turn
from conversations.operations.queue import reply_to, sent_questions
from knowledge.search.query import build_query
from knowledge.search.ranking import search
from ragchat.accounts.account_links import make_link
from ragchat.accounts.groups import add_member, create_group
from ragchat.accounts.invitations import invite
from ragchat.accounts.models import Identity, Letter
from ragchat.base.errors import SignedOut
from tests.attachments.test_pictures import photo
from tests.scripted_model import Reply
from tests.support.browsing import signed_in
from tests.support.clients import expect
from tests.support.erasing import erased, personal_rows, said
from tests.support.factors import add_factor
from tests.support.fixtures import PASSWORD
from tests.support.operating import put_in_a_past_test
from tests.support.remembering import consent, settle, tell
from tests.support.traces import new_marker, tables_holding

pytestmark = pytest.mark.both_profiles

QUESTION = "How long do refunds take?"


@pytest.fixture
def refunds(add_documents):
    return add_documents({"refunds.txt": "Refunds take 5 to 7 business days."})["refunds.txt"]


def test_every_model_says_how_it_is_exported_erased_and_retained():
    assert set(POLICIES) == {model._meta.label for model in apps.get_models()}


def test_every_model_that_points_at_a_persons_row_says_whose_it_is():
    for model in apps.get_models():
        targets = [field.related_model for field in model._meta.fields if field.is_relation]
        outlives_its_owner = model._meta.label in ("knowledge.Document", "governance.ErasureCheck")
        if (
            any(POLICIES[target._meta.label].person for target in targets)
            and not outlives_its_owner
        ):
            assert POLICIES[model._meta.label].person, model


def fill_memory(client):
    project = expect(consent(client).post("projects/", json={"name": "Work"}), 201)["id"]
    message = {"id": "1", "role": "user", "content": "I live in Leeds", "created_at": "2024-03-10"}
    body = {"conversations": [{"title": "Old", "messages": [message] * 20}]}
    expect(client.post("conversations/import/", json=body), 201)
    settle(client)
    held = tell(client, "Where do I live?", project=project)
    MemoryJob.objects.create(conversation_id=held, lease_until=timezone.now() + timedelta(hours=1))


def test_erasing_an_account_leaves_no_row_of_theirs_and_all_of_anothers(
    make_client, model_server, model, refunds
):
    leaver, stayer = (make_client("admin", PASSWORD).on(model_server) for _ in range(2))
    for client in (stayer, leaver):
        session = signed_in(model_server, client.user).cookies["ragchat_session"]
        invite("member", client.user)
        make_link(client.user, Letter.Kind.RESET)
        Letter.objects.create(owner=client.user, kind=Letter.Kind.HANDLED, state="failed")
        add_factor(client.user, session)
        Identity.objects.create(
            user=client.user, issuer=client.user.pk.hex, subject=client.user.pk.hex
        )
        conversation = client.start()
        add_member(create_group(client.user.pk.hex, client.user), client.user, client.user)
        model.script(Reply(["Within 30 days [1]."]))
        client.ask(conversation, QUESTION)
        answer = client.ask(conversation, QUESTION)["id"]
        Turn.objects.filter(pk=answer).update(declined=True)
        report = {"question": QUESTION}
        expect(client.post(f"conversations/{conversation}/turns/{answer}/report/", json=report))
        reply_to(sent_questions().filter(answer=answer).values("pk"), "Noted.", client.user)
        documents_naming("Sam", client.user, "A request")
        client.add(f"{client.user.pk}.txt", "Visitors park on level three.")
        expect(client.rate(conversation, answer, helpful=False, comment="Wrong"))
        put_in_a_past_test(client.user)
        expect(client.post(f"conversations/{conversation}/shares/"), 201)
        client.attach(conversation, "gate.jpg", photo())
        job = Import.objects.create(owner=client.user, size=2, status="failed")
        job.pieces.create(owner=client.user, number=0, content=b"[]")
        fill_memory(client)
        set_retention(client.user, client.user, facts=400)
        Look.objects.create(owner=client.user, admin=stayer.user, reason="A complaint")
        Step.objects.create(answer_id=answer, owner=client.user, number=1, arguments="{}")
        client.user.identities.create(issuer="https://id.example", subject=client.user.pk.hex)
        HeldRow.objects.create(owner=client.user, table="conversations.Turn", content="{}")
        Tombstone.objects.create(id=uuid4(), owner=client.user)
        empty = [label for label, count in personal_rows(client.user).items() if not count]
        assert empty == ["admin.LogEntry", Hold._meta.label]
    kept = personal_rows(stayer.user)
    receipt = erased(leaver, "me/")
    assert receipt.items() >= {"accounts": 1, "keys": 1, "facts": 1, "summaries": 1}.items()
    assert not any(personal_rows(leaver.user).values())
    assert personal_rows(stayer.user) == kept
    assert not tables_holding(leaver.user.username) | tables_holding(session)
    assert leaver.get("me/").status_code == 401


def test_an_erased_question_takes_its_answer_and_title_and_is_in_no_later_prompt(
    asker, model, refunds
):
    marker, conversation = new_marker(), asker.start()
    model.script(Reply([f"A week, {marker}."]))
    asker.ask(conversation, f"{QUESTION} I am {marker}.")
    asker.ask(conversation, QUESTION)
    assert marker in str(model.requests[-1]) and marker in asker.get("conversations/").text
    address = f"conversations/{conversation}/turns/{asker.turns(conversation)[0]['id']}/"
    assert erased(asker, address) == {"turns": 2, "titles": 1, "sources": 1, "traces": 2}
    assert asker.delete(address).status_code == 404
    asker.ask(conversation, QUESTION)
    assert said(asker, conversation) == [QUESTION, "Hello there."] * 2
    assert marker not in str(model.requests[-1]) + asker.get("conversations/").text


def test_an_erased_answer_leaves_its_question(member):
    conversation = member.start()
    answer = member.ask(conversation, "Hello")
    assert erased(member, f"conversations/{conversation}/turns/{answer['id']}/")["turns"] == 1
    assert said(member, conversation) == ["Hello"]


def test_clearing_keeps_the_conversation_and_tells_an_open_socket(member):
    conversation = member.start()
    member.ask(conversation, "Hello")
    with member.socket(conversation) as socket:
        assert erased(member, f"conversations/{conversation}/turns/")["turns"] == 2
        assert socket.receive() == {"type": "changed"}
        assert member.turns(conversation) == []
        socket.send("ask", content="Thanks")
        socket.until("done")
    assert said(member, conversation)[::2] == ["Thanks"]


def test_deleting_a_conversation_takes_retried_answers_too_and_spares_the_rest(member):
    kept, doomed = member.start(), member.start()
    member.ask(kept, "Hello")
    answer = member.ask(doomed, "Hello")
    expect(member.post(f"conversations/{doomed}/turns/{answer['id']}/retry/"), 201)
    receipt = erased(member, f"conversations/{doomed}/")
    assert (receipt["conversations"], receipt["turns"]) == (1, 3)
    assert member.get(f"conversations/{doomed}/").status_code == 404
    assert member.user.turns.count() == len(member.turns(kept)) == 2


@pytest.mark.parametrize(
    ("address", "close_code"),
    [("conversations/{}/turns/", None), ("conversations/{}/", "4404"), ("me/", "4401")],
    ids=["clear", "conversation", "account"],
)
def test_erasing_mid_answer_ends_the_answer_and_nothing_comes_back(
    asker, model, refunds, address, close_code
):
    model.script(Reply(["One", " two"], hold=threading.Event(), hold_after=1))
    conversation, logged = asker.start(), asker.server.output
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        socket.read_until("One")
        assert erased(asker, address.format(conversation))["turns"] == 2
        assert socket.until("error")[-1]["code"] in ("not_found", "signed_out")
        if close_code:
            with pytest.raises(ConnectionClosed, match=close_code):
                while True:  # the answer's end and the account's may each bring an error
                    assert socket.receive()["type"] in ("error", "changed")
    model.wait_for(disconnects=1)
    assert not Turn.objects.filter(owner=asker.user) and not Trace.objects.filter(owner=asker.user)
    assert asker.server.output == logged


def test_a_request_that_waits_for_an_erased_answer_is_told(asker, model, refunds):
    model.script(Reply(["One"], hold=threading.Event()))
    conversation = asker.start()
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(asker.try_asking, conversation, QUESTION)
        model.wait_for(requests=1)
        expect(asker.delete(f"conversations/{conversation}/"))
        assert "deleted" in expect(waiting.result(), 404)["detail"]


def test_an_answer_in_flight_fails_at_once_if_a_turn_that_it_used_goes(asker, model, refunds):
    marker, conversation, release = new_marker(), asker.start(), threading.Event()
    asker.ask(conversation, f"I am {marker}.")
    model.script(Reply([f"Dear {marker},", " two"], hold=release, hold_after=1))
    turns = f"conversations/{conversation}/turns/"
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        socket.read_until(marker)
        receipt = expect(asker.delete(f"{turns}{asker.turns(conversation)[0]['id']}/"))
        answer = socket.until("done")[-1]["turn"]
    assert receipt["erased"]["interrupted_answers"] == 1
    assert answer["status"] == "failed" and "erased" in answer["notice"]
    assert said(asker, conversation) == [QUESTION, ""]
    assert asker.get(f"{turns}{answer['id']}/trace/").status_code == 404
    model.wait_for(disconnects=1)
    again = expect(asker.post(f"{turns}{answer['id']}/retry/"), 201)
    assert (again["status"], again["notice"]) == ("complete", "")


def test_an_answer_in_flight_outlives_the_erasure_of_another_conversation(asker, model, refunds):
    doomed, conversation, release = asker.start(), asker.start(), threading.Event()
    asker.ask(doomed, QUESTION)
    model.script(Reply(["One", " two"], hold=release, hold_after=1))
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        socket.read_until("One")
        expect(asker.delete(f"conversations/{doomed}/"))
        release.set()
        assert socket.until("done")[-1]["turn"]["content"] == "One two"


def test_evidence_erased_since_it_was_found_is_not_used(make_user, refunds):
    user = make_user()
    answer = store_question(user, start_conversation(user).pk, QUESTION).answer
    earlier = store_question(user, start_conversation(user).pk, "Hello").question
    hits = search(user, build_query(QUESTION, []), 1).hits
    erase(earlier, user)
    erase(refunds, user)
    for draft in (Draft(sources=hits), Draft(turn_ids=[earlier.pk])):
        with pytest.raises(EvidenceGone):
            store_evidence(answer, draft)


def test_a_quote_is_not_stored_if_its_document_goes_meanwhile(make_user, refunds):
    user = make_user()
    hits = search(user, build_query(QUESTION, []), 1).hits
    exchange = store_question(user, start_conversation(user).pk, QUESTION)
    draft = Draft(text=f"{hits[0].text} [1]", mode="quoted", sources=hits)
    store_evidence(exchange.answer, draft)
    erase(refunds, user)
    store_answer(exchange, draft, "complete")
    answer = Turn.objects.get(pk=exchange.answer.pk)
    assert (answer.status, answer.content) == ("failed", "")


def test_erasures_and_answers_at_the_same_moment_all_end_well(make_client, staff, refunds):
    logged, leavers = staff.server.output, [make_client() for _ in range(4)]
    requests = []
    for client in leavers:
        conversations = [client.start() for _ in range(3)]
        requests += [partial(client.try_asking, each, QUESTION) for each in conversations]
        requests.append(partial(client.delete, f"conversations/{conversations[0]}/"))
        requests.append(partial(client.delete, "me/"))
        requests.append(partial(client.post, "conversations/", json={}))
    requests.insert(15, partial(staff.delete, f"documents/{refunds.pk}/"))
    with ThreadPoolExecutor(4) as threads:
        statuses = set(threads.map(lambda request: request().status_code, requests))
    assert statuses <= {200, 201, 401, 404}
    assert not any(any(personal_rows(client.user).values()) for client in leavers)
    assert staff.server.output == logged


def test_a_request_under_way_as_its_account_goes_is_told(make_user):
    user = make_user()
    erase(user, user)
    with pytest.raises(SignedOut, match="account was deleted"):
        start_conversation(user)
