"""One person with many conversations, and another with one very long one."""

import time
from random import Random
from statistics import median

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
        longest = _add_conversation(writer.user, turns // 10)
    # A word that no turn has, so that all are read.
    site.note("Searching one's chats, s", _seconds(talker, "conversations/search/?q=zeppelin"))
    address = f"conversations/{longest}/turns/?html=true&latest=true"  # as the chat page asks
    site.note("Opening the longest, s", _seconds(writer, address))


def _seconds(client, address):
    def once():
        started = time.perf_counter()
        expect(client.get(address, timeout=None))
        return time.perf_counter() - started

    return median(once() for _ in range(3))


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
    Conversation.objects.filter(pk=conversation.pk).update(head=turns[-1])
    return conversation.pk
