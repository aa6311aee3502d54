import uuid

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from conversations.history.conversations import start_conversation
from conversations.models import Conversation, Turn
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.traces import new_marker

QUESTION = "How long do refunds take?"


def titles(client):
    return [each["title"] for each in expect(client.get("conversations/"))["results"]]


def pages(client, address):
    while address:
        page = expect(client.get(address))
        yield page["results"]
        address = page["next"]


def test_an_answer_has_the_promised_shape(member, shop):
    conversation = member.start()
    answer = member.ask(conversation, QUESTION)
    promised = {"role": "assistant", "status": "complete", "declined": False, "memories": []}
    assert answer.items() >= promised.items()
    source = {
        "number": 1,
        "document_id": str(shop["refunds.txt"].pk),
        "filename": "refunds.txt",
        "page": None,
        "text": "Refunds take 5 to 7 business days.",
    }
    assert answer["sources"][0].items() >= source.items()
    question, stored = member.turns(conversation)
    assert (question["role"], question["content"], stored) == ("user", QUESTION, answer)


def test_conversations_are_listed_by_last_use_and_titled_by_their_first_question(member):
    first = member.start()
    member.start(title="Chosen")
    assert titles(member) == ["Chosen", ""]
    member.ask(first, "Hello there")
    member.ask(first, "Thanks")
    assert titles(member) == ["Hello there", "Chosen"]


def test_a_new_name_outlives_the_question_that_gave_the_old_one(member):
    conversation = member.start()
    member.ask(conversation, "Hello")
    expect(member.patch(f"conversations/{conversation}/", json={"title": " Two\nlines "}))
    expect(member.delete(f"conversations/{conversation}/turns/"))
    assert titles(member) == ["Two lines"]


def test_conversations_come_a_hundred_at_a_time(member):
    for number in range(101):
        start_conversation(member.user, str(number))
    first, second = pages(member, "conversations/")
    assert (len(first), first[0]["title"], second[0]["title"]) == (100, "100", "0")


def test_turns_come_a_hundred_at_a_time_oldest_first(member):
    conversation, ids = member.start(), [None, *(uuid.uuid4() for _ in range(101))]
    common = {"conversation_id": conversation, "owner": member.user, "role": "user"}
    Turn.objects.bulk_create(
        Turn(ids[n], parent_id=ids[n - 1], number=n, content=str(n), **common)
        for n in range(1, 102)
    )
    Conversation.objects.filter(pk=conversation).update(head=ids[-1])
    first, second = pages(member, f"conversations/{conversation}/turns/")
    assert [int(turn["content"]) for turn in first + second] == list(range(1, 102))
    assert len(second) == 1


def test_listing_turns_takes_a_few_queries_however_many_there_are(member, shop):
    conversation = member.start()
    client = Client(headers={"host": "localhost", **member.headers})
    counts = []
    for answers in range(1, 5):
        member.ask(conversation, QUESTION)
        with CaptureQueriesContext(connection) as queries:
            turns = client.get(f"/api/v1/conversations/{conversation}/turns/?html=true").json()
        assert sum(bool(turn["sources"]) for turn in turns["results"]) == answers
        counts.append(len(queries))
    assert 0 < counts[3] == counts[1] <= 14, counts


def test_a_prompt_holds_its_own_conversation_and_no_other(asker, make_client, model, shop):
    stranger = make_client().on(asker.server)
    talks = [(client, client.start(), new_marker()) for client in (asker, asker, stranger)]
    for client, conversation, marker in talks:
        model.script(Reply([f"Noted, {marker}."]))
        client.ask(conversation, f"{QUESTION} I am {marker}.")
    for client, conversation, own in talks:
        client.ask(conversation, QUESTION)
        prompt = str(model.requests[-1]["messages"])
        assert [marker for _, _, marker in talks if marker in prompt] == [own]


def test_anothers_conversation_is_not_found_even_by_an_admin(member, make_client):
    conversation = member.start(title="Mine")
    turn = member.ask(conversation, "Hello")["id"]
    before = member.turns(conversation)
    admin = make_client("admin")
    theirs, own = f"conversations/{conversation}/", f"conversations/{admin.start()}/"
    for method, address in [
        *((method, theirs) for method in ("GET", "PATCH", "DELETE")),
        *((method, f"{theirs}turns/") for method in ("GET", "POST", "DELETE")),
        ("POST", f"{theirs}stop/"),
        ("POST", f"{theirs}turns/{turn}/retry/"),
        *(("DELETE", f"{base}turns/{turn}/") for base in (theirs, own)),
        *(("GET", f"{base}turns/{turn}/trace/") for base in (theirs, own)),
    ]:
        response = admin.http.request(method, address, json={"title": "x", "content": "Hello"})
        assert expect(response, 404)["detail"], (method, address)
    assert (titles(admin), titles(member), member.turns(conversation)) == ([""], ["Mine"], before)
