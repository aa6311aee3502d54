"""A person with memory, seen from outside; and turns made directly, for work run in the test."""

import json
import re

from conversations.memory.models import MemoryJob
from conversations.memory.state import allow_learning, request_work, state_of
from conversations.models import Conversation
from tests.scripted_model import Reply
from tests.support.assisting import calling
from tests.support.clients import after_jobs, expect
from tests.support.mcp_client import session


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


def noting(notes):
    """A model that reads messages. `notes` has the note, or the notes, for each that is worth one.

    A note quotes its whole message unless it says otherwise, and refers to a fact by its text.
    """

    def read(request):
        asked = request["messages"][-1]["content"]
        ids = {json.loads(text): int(n) for n, text in re.findall(r"(?m)^(\d+)\. (.+)", asked)}
        reply = {}
        for letter, text in re.findall(r"(?m)^([A-Z]) \(.+?\): (.+)", asked):
            reply[letter], given = [], notes.get(message := json.loads(text), [])
            for each in given if isinstance(given, list) else [given]:
                note = {"quote": message, "fact": message, "id": len(ids) + 1} | each
                note |= {key: ids.get(note[key]) for key in ("replaces", "repeats") if key in note}
                ids[note["fact"]] = note["id"]
                reply[letter].append(note)
        return Reply([json.dumps(reply)])

    return read


def picking(*words, **fields):
    """A model that takes a message for a request to forget the items with one of those words."""

    def pick(request):
        items = re.findall(r"(?m)^(\d+)\. (.+)", request["messages"][-1]["content"])
        chosen = [int(n) for n, text in items if any(word in text for word in words)]
        return Reply([json.dumps({"request": "forget", "items": chosen} | fields)])

    return pick


def sent_for(client, model, question):
    """All that any model is sent for a question in a new conversation, and in reading it."""
    for seen in (model.requests, model.readings, model.picks):
        seen.clear()
    tell(client, question)
    return str([model.requests, model.readings, model.picks])


def every_way_out(client, model, question):
    """What each route gives for a question in a new conversation, which it then deletes."""
    model.requests.clear()
    model.readings.clear()
    model.script(calling("search_memory", {"query": question}))
    answer = client.ask(conversation := client.start(), question)
    settle(client)
    body = {"model": "ragchat", "messages": [{"role": "user", "content": question}]}
    ways = {
        "answer": str(answer["memories"]),
        "v1": client.http.post(f"{client.server.url}/v1/chat/completions", json=body).text,
        "prompt": str([model.requests, model.readings]),
        "search": client.post("memories/search/", json={"query": question}).text,
        "preview": client.post("memories/preview/", json={"query": question}).text,
        "mcp": str(session(client, lambda mcp: mcp.call_tool("recall", {"query": question}))),
        "listing": client.ask(conversation, "What do you know about me?")["content"],
    }
    expect(client.delete(f"conversations/{conversation}/"))
    return ways


def leaks(client, model, question, word):
    return [way for way, text in every_way_out(client, model, question).items() if word in text]
