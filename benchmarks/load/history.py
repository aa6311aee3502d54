"""One person with many conversations, and another with one very long one."""

from random import Random
from statistics import median
from timeit import repeat

from django.db import transaction

from benchmarks.load import handbook
from conversations.models import Conversation, Turn
from tests.support.clients import expect

_WORDS = " ".join(handbook.documents().values()).split()


def time_long_histories(site, turns):
    talker, writer = site.client("talker"), site.client("writer")
    with transaction.atomic():
        for _ in range(turns // 50):
            _add_conversation(talker.user, 50)
        longest = _add_conversation(writer.user, turns)
    site.note("Searching one's chats, s", _seconds(lambda: _search(talker)))
    site.note("Opening the longest, s", _seconds(lambda: _open(writer, longest)))


def _search(client):
    """For a word that no turn has, so that all are read."""
    expect(client.get("conversations/search/?q=zeppelin", timeout=None))


def _open(client, conversation):
    """The chat page's first request. The first release then had to fetch every later page too."""
    address = f"conversations/{conversation.pk}/turns/?html=true&latest=true"
    expect(client.get(address, timeout=None))


def _seconds(work):
    return median(repeat(work, repeat=3, number=1))


def _add_conversation(user, length):
    """Questions of 15 words, and answers of 80."""
    chance, turns = Random(length), []
    conversation = Conversation.objects.create(owner=user, title="A benchmark")
    for number in range(1, length + 1):
        role, words = ("user", 15) if number % 2 else ("assistant", 80)
        turns.append(
            Turn(
                conversation=conversation,
                owner=user,
                parent_id=turns[-1].pk if turns else None,
                number=number,
                role=role,
                content=" ".join(chance.choices(_WORDS, k=words)),
            )
        )
    Turn.objects.bulk_create(turns)
    conversation.head = turns[-1]
    conversation.save()
    return conversation
