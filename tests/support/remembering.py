"""A person with memory, seen from outside; and turns made directly, for work run in the test."""

from conversations.memory.models import MemoryJob
from conversations.memory.state import allow_learning, request_work, state_of
from conversations.models import Conversation
from tests.support.clients import after_jobs, expect


def consent(client, choice="on"):
    expect(client.http.put("me/consent/", json={"memory": choice}))
    return client


def settle(client):
    jobs = MemoryJob.objects.filter(conversation__owner=client.user)
    after_jobs(client.server, lambda: not jobs.exists(), "memory work")


def tell(client, *messages, **fields):
    """Says each in one new conversation, waits for it to be learned, and returns its id."""
    conversation = client.start(**fields)
    for message in messages:
        client.ask(conversation, message)
    settle(client)
    return conversation


def ask_anew(client, question, **fields):
    return client.ask(client.start(**fields), question)


def facts(client, status=None):
    listed = expect(client.get("memories/"))["results"]
    return [fact for fact in listed if status in (None, fact["status"])]


def texts(client, status=None):
    return sorted(fact["text"] for fact in facts(client, status))


def imported(client, *messages, at="2024-03-10T09:00:00Z"):
    """A message is text, which the user said, or a role and text."""
    pairs = [("user", each) if isinstance(each, str) else each for each in messages]
    listed = [{"role": role, "content": text, "created_at": at} for role, text in pairs]
    body = {"conversations": [{"title": "Imported", "messages": listed}]}
    created = expect(client.post("conversations/import/", json=body), 201)["conversations"][0]["id"]
    settle(client)
    return created


def unqueued(user, *messages, conversation=None):
    """Alternating turns that no worker will take, as no job is asked for."""
    conversation = conversation or Conversation.objects.create(owner=user)
    last = max(conversation.turns.values_list("number", flat=True), default=0)
    for number, text in enumerate(messages, last + 1):
        conversation.head = conversation.turns.create(
            owner=user,
            parent=conversation.head,
            number=number,
            role="user" if number % 2 else "assistant",
            content=text,
        )
        allow_learning(state_of(user.pk), [conversation.head.pk])
    conversation.save()
    return conversation


def talk_until_summarised(client, conversation):
    row = Conversation.objects.get(pk=conversation)
    unqueued(client.user, *["Go on.", "Yes."] * 10, conversation=row)
    request_work([row.pk])
    settle(client)
