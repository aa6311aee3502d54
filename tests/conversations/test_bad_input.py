import json
import uuid
from base64 import b64encode
from functools import partial

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from conversations.answering.questions import MAX_ANSWERS_AT_ONCE, store_question
from conversations.history.conversations import start_conversation
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.base.errors import RateLimited
from ragchat.base.rates import Rate
from tests.scripted_model import Reply
from tests.support.browsing import cookie_headers, signed_in, submit
from tests.support.clients import expect, open_socket
from tests.support.fixtures import PASSWORD

JSON = {"Content-Type": "application/json"}
BAD_MESSAGES = [
    ("", "empty"),
    (" \n\t", "empty"),
    ("\x00\ud800\u200b", "empty"),
    ("x" * (MAX_QUESTION_LENGTH + 1), f"limit is {MAX_QUESTION_LENGTH:,}"),
    (None, "content"),
    (7, "content"),
    (["Hello"], "content"),
]


def assert_refused(socket_opening):
    with pytest.raises(InvalidStatus, match="403"), socket_opening:
        pass


def assert_closed_as_signed_out(socket):
    assert socket.until("error")[-1]["code"] == "signed_out"
    with pytest.raises(ConnectionClosed, match="4401"):
        socket.receive()


def test_a_bad_message_is_refused_in_words_at_both_doors(member):
    conversation = member.start()
    before = expect(member.get(f"conversations/{conversation}/"))
    with member.socket(conversation) as socket:
        for content, words in BAD_MESSAGES:
            assert words in expect(member.try_asking(conversation, content), 400)["detail"]
            socket.send("ask", content=content)
            assert words in socket.receive()["detail"]
    assert member.turns(conversation) == []
    assert expect(member.get(f"conversations/{conversation}/")) == before


def test_the_longest_message_is_answered(member, shop):
    question = ("How long do refunds take? " * 2000)[: MAX_QUESTION_LENGTH - 1] + "?"
    assert member.ask(member.start(), question)["status"] == "complete"


def test_a_malformed_body_is_refused(member):
    conversation = member.start()
    huge = json.dumps({"content": "Hello", "query": "Hello", "padding": "x" * 3_000_000})
    for address in ("conversations/", f"conversations/{conversation}/turns/", "search/"):
        for body in ("{", "[]", "null", '"Hello"', b"\xff\xfe", "[" * 100_000):
            assert expect(member.post(address, content=body, headers=JSON), 400)["detail"]
        assert expect(member.post(address, content=huge, headers=JSON), 413)["detail"]
        assert expect(member.post(address, data={"content": "Hello"}), 415)["detail"]
    assert (member.user.conversations.count(), member.user.turns.count()) == (1, 0)


def test_a_bad_title_or_parameter_is_refused(member):
    address = f"conversations/{member.start(title='Kept')}/"
    for title in ("", "\x00", "x" * 201, None, 7):
        assert "title" in expect(member.patch(address, json={"title": title}), 400)["detail"]
    assert "preview" in expect(member.delete(f"{address}?preview=ture"), 400)["detail"]
    assert "start" in expect(member.get(f"{address}turns/?start=-1"), 400)["detail"]
    for cursor in (b"o=x", b"p=yesterday"):
        listing = member.get("conversations/", params={"cursor": b64encode(cursor).decode()})
        assert "cursor" in expect(listing, 400)["detail"]
    assert expect(member.get("conversations/not-an-id/"), 404)["detail"]
    assert expect(member.get(address))["title"] == "Kept"


def test_what_cannot_be_stored_is_cleaned_from_titles_and_questions(asker, model, shop):
    dirty, clean = "Re\x00funds\ud800 <|endoftext|>", "Refunds <|endoftext|>"
    started = asker.post("conversations/", content=json.dumps({"title": dirty}), headers=JSON)
    conversation = expect(started, 201)["id"]
    model.default = Reply([dirty])
    asker.ask(conversation, f"{dirty}: how long do they take?")
    with asker.socket(conversation) as socket:
        socket.send("ask", content=f"{dirty}: how long do they take?", client_id=dirty)
        assert socket.until("done")[-1]["turn"]["sources"][0]["filename"] == "refunds.txt"
    assert expect(asker.get(f"conversations/{conversation}/"))["title"] == clean
    said = [turn["content"] for turn in asker.turns(conversation)]
    assert said == [f"{clean}: how long do they take?", clean] * 2


def test_a_malformed_frame_leaves_the_socket_working(member):
    conversation = member.start()
    frames = [
        *("", "{", "[]", "null", "{}", b'{"type": "stop"}', "[" * 100_000),
        '{"type": "shout"}',
        '{"type": ["ask"]}',
        '{"type": "ask", "content": "Hello", "client_id": {}}',
        '{"type": "resume", "turn": "last"}',
        json.dumps({"type": "resume", "turn": str(uuid.uuid4()), "offset": -1}),
        '{"type": "retry"}',
    ]
    with member.socket(conversation) as socket:
        for frame in frames:
            socket.connection.send(frame)
            assert socket.receive()["code"] == "bad_frame", frame
        socket.send("stop")
        socket.send("ask", content="Hello")
        assert socket.until("done")[-1]["turn"]["status"] == "complete"
    assert len(member.turns(conversation)) == 2


def test_a_socket_reaches_nothing_of_anothers(member, make_client):
    conversation = member.start()
    turn = member.ask(conversation, "Hello")["id"]
    admin = make_client("admin")
    assert_refused(admin.socket(conversation))
    assert_refused(admin.socket("not-an-id"))
    assert_refused(open_socket(member.server, conversation, {}))
    assert_refused(open_socket(member.server, conversation, {"Authorization": "Bearer wrong"}))
    with admin.socket(admin.start()) as socket:
        socket.send("resume", turn=turn, offset=0)
        assert socket.receive()["code"] == "not_found"


def test_a_cookie_opens_a_socket_from_this_site_only_and_until_sign_out(make_client):
    member = make_client(password=PASSWORD)
    opening = partial(open_socket, member.server, member.start())
    browser = signed_in(member.server, member.user)
    headers = cookie_headers(browser)
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        assert_refused(opening(headers | {"Origin": origin}))
    assert_refused(opening({"Cookie": headers["Cookie"]}))
    with opening(headers) as socket:
        submit(browser, "/account/", "/sign-out/")
        assert_closed_as_signed_out(socket)
    assert_refused(opening(headers))


def test_a_revoked_token_asks_nothing_more_on_an_open_socket(member):
    with member.socket(member.start()) as socket:
        # Behind the server's back, as when the notice of it is lost.
        member.user.tokens.all().delete()
        socket.send("ask", content="Hello")
        assert_closed_as_signed_out(socket)
    assert not member.user.turns.exists()


@pytest.mark.both_profiles
def test_too_many_questions_are_refused_at_both_doors_with_a_wait(member, make_client, settings):
    settings.QUESTION_RATE = Rate.parse("2/hour")
    conversation, other = member.start(), make_client()
    assert member.try_asking(conversation, "").status_code == 400
    member.ask(conversation, "Hello")
    with member.socket(conversation) as socket:
        socket.send("ask", content="Hello")
        socket.until("done")
        socket.send("ask", content="Hello")
        error = socket.until("error")[-1]
    refusal = member.try_asking(member.start(), "Hello")
    other.ask(other.start(), "Hello")
    assert "Too many questions" in expect(refusal, 429)["detail"]
    assert error["code"] == "rate_limited"
    assert 0 < int(refusal.headers["Retry-After"]) <= error["retry_after"] <= 3600
    assert member.user.turns.count() == 4


def test_too_many_answers_at_once_are_refused(make_user):
    user = make_user()
    for _ in range(MAX_ANSWERS_AT_ONCE):
        store_question(user, start_conversation(user).pk, "Hello")
    with pytest.raises(RateLimited, match="10 answers under way"):
        store_question(user, start_conversation(user).pk, "Hello")
    assert user.turns.count() == 2 * MAX_ANSWERS_AT_ONCE
