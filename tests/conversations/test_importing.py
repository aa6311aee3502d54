from datetime import UTC, datetime

import pytest

from conversations.memory.models import Learning, MemoryState
from conversations.models import Conversation
from conversations.transfer.imports import plain_json
from conversations.transfer.imports.plain_json import import_conversations
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Refusal, TooLarge
from tests.support.clients import expect

HELLO = {"role": "user", "content": "Hello there", "created_at": "2024-03-01T10:00:00"}


def test_messages_become_a_branch_with_their_times_and_labels(make_user):
    user = make_user()
    messages = [
        {"role": "system", "content": "Be brief."},
        HELLO | {"id": 7, "name": "Ann", "content": " Hello\x00 there\ud800 "},
        HELLO | {"content": " "},
        HELLO | {"id": "b", "created_at": "2024-03-02T12:00:00+02:00"},
        {"role": "assistant", "content": "Hi"},
    ]
    done = import_conversations(user, [{"messages": messages}])
    conversation = Conversation.objects.get(owner=user)
    first, second, third = conversation.turns.order_by("number")
    assert (done.conversation_ids, done.messages, done.skipped) == ([conversation.pk], 3, 2)
    assert (first.parent, second.parent, third.parent) == (None, first, second)
    assert (conversation.head, third.number, third.role) == (third, 3, "assistant")
    assert (conversation.title, conversation.titled_from) == ("Hello there", first)
    assert conversation.created_at == first.created_at == datetime(2024, 3, 1, 10, tzinfo=UTC)
    assert conversation.updated_at == third.created_at == datetime(2024, 3, 2, 10, tzinfo=UTC)
    assert (first.imported.external_id, first.imported.speaker) == ("7", "Ann")
    entry = AuditEntry.objects.get(action="conversations.imported", actor_id=user.pk)
    assert entry.details == {"conversations": 1, "turns": 3}


@pytest.mark.parametrize(("consent", "learned"), [("off", 0), ("on", 1)])
def test_turns_may_be_learned_from_only_with_consent(make_user, consent, learned):
    user = make_user()
    MemoryState.objects.update_or_create(owner=user, defaults={"consent": consent})
    import_conversations(user, [{"messages": [HELLO]}])
    assert Learning.objects.filter(owner=user).count() == learned


@pytest.mark.parametrize(
    "bad",
    [
        "text",
        {"role": "user"},
        HELLO | {"role": ["user"]},
        HELLO | {"content": 5},
        HELLO | {"name": "n" * 501},
        HELLO | {"created_at": "last week"},
        HELLO | {"created_at": "0001-01-01T00:00:00+05:00"},
    ],
)
def test_a_bad_message_is_named_and_nothing_is_stored(make_user, bad):
    user = make_user()
    with pytest.raises(Refusal, match="Conversation 2, message 3"):
        import_conversations(user, [{"messages": [HELLO]}, {"messages": [HELLO, HELLO, bad]}])
    assert not user.conversations.exists()


def test_the_limit_on_messages_is_for_the_whole_request(make_user, monkeypatch):
    monkeypatch.setattr(plain_json, "MAX_MESSAGES", 3)
    with pytest.raises(TooLarge, match="over 3 messages"):
        import_conversations(make_user(), [{"messages": [HELLO, HELLO]}] * 2)


def test_the_route_takes_a_large_body_and_keeps_the_order(member):
    ignored = {"role": "system", "content": "x" * 3_000_000}
    given = [{"title": "One", "messages": [ignored, HELLO]}, {"title": "Two", "messages": []}]
    reply = expect(member.post("conversations/import/", json={"conversations": given}), 201)
    one, two = (each["id"] for each in reply["conversations"])
    assert [turn["content"] for turn in member.turns(one)] == ["Hello there"]
    assert expect(member.get(f"conversations/{two}/"))["title"] == "Two"


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b"\xff", b'{"conversations": 1}', b"[" * 99999], ids=len
)
def test_the_route_refuses_a_body_of_the_wrong_shape(member, body):
    headers = {"Content-Type": "application/json"}
    assert expect(member.post("conversations/import/", content=body, headers=headers), 400)[
        "detail"
    ]
