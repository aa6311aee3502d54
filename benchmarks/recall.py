"""Times `rank_turns()`, with its embedding, on encrypted rows that hold made-up vectors."""

import os
import time
from datetime import timedelta

import numpy as np

from benchmarks.store import opened_store, options
from benchmarks.texts import TOPICS, Writer

K = 20
TURNS_A_CONVERSATION = 40
REPEATS = 5


def main():
    parser = options(__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--questions", type=int, default=200)
    asked = parser.parse_args()
    with opened_store(asked.profile):
        writer = Writer(0)
        print(f"{asked.profile}, load {os.getloadavg()[0]:.1f}; ms on the clock / of CPU")
        heads = "warm p50", "warm p95", "cold", "after a new turn"
        print(f"{'turns':>8}{''.join(f'{head:>18}' for head in heads)}{'MB':>7}")
        for turns in asked.turns:
            figures, megabytes = measure(person_with(turns, writer), writer, asked.questions)
            cells = "".join(f"{f'{wall:.1f} / {cpu:.1f}':>18}" for wall, cpu in figures)
            print(f"{turns:8,}{cells}{megabytes:7.1f}", flush=True)


def measure(user, writer, questions):
    from conversations.memory.recall.cache import drop, index_of
    from conversations.memory.state import state_of

    cold, after_a_turn = [], []
    for _ in range(REPEATS):
        drop(user.pk)
        cold.append(timed(user, writer))
    warm = [timed(user, writer) for _ in range(questions)]
    for _ in range(REPEATS):
        add_conversation(user, 1, writer)
        after_a_turn.append(timed(user, writer))
    figures = [*np.percentile(warm, [50, 95], axis=0), *np.median([cold, after_a_turn], axis=1)]
    return figures, index_of(state_of(user.pk)).size_in_bytes / 2**20


def timed(user, writer):
    from conversations.memory.recall.index import Reach
    from conversations.memory.recall.ranking import rank_turns
    from conversations.memory.recall.search import vector_for
    from conversations.memory.state import state_of

    question = writer.question(writer.random.integers(TOPICS))
    question += writer.random.choice(["", " It was in March.", " It was last week."])
    wall, cpu = time.perf_counter(), time.process_time()
    rank_turns(state_of(user.pk), question, Reach(shared=True), K, vector_for(question))
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def person_with(turns, writer):
    from django.db import transaction

    from ragchat.accounts.users import add_user, new_user

    user = add_user(new_user(f"person-{turns}"), "member")
    with transaction.atomic():
        for done in range(0, turns, TURNS_A_CONVERSATION):
            add_conversation(user, min(TURNS_A_CONVERSATION, turns - done), writer)
    return user


def add_conversation(user, length, writer):
    """Questions of 20 words, and answers of 80."""
    from django.db import transaction
    from django.utils import timezone

    from conversations.memory.models import RecallEntry
    from conversations.memory.recall.entries import Said, pack
    from conversations.memory.state import lock_memory, note_change
    from conversations.models import Conversation, Turn
    from ragchat.inference.configured import embedder

    model, conversation = embedder(), Conversation.objects.create(owner=user)
    topic, when = (
        writer.random.integers(TOPICS),
        timezone.now() - timedelta(writer.random.uniform(0, 700)),
    )
    vectors = writer.random.normal(size=(length, 1, model.dimensions))
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    turns, entries = [], []
    for number, vector in enumerate(vectors, 1):
        role, words = ("user", 20) if number % 2 else ("assistant", 80)
        turn = Turn(conversation=conversation, owner=user, number=number, role=role)
        said = Said(turn.pk, conversation.pk, number, role, "", writer.text(topic, words), when)
        turns.append(turn)
        entries.append(
            RecallEntry(
                turn=turn, owner=user, shared=True, embedder=model.id, payload=pack(said, vector)
            )
        )
    with transaction.atomic():
        lock_memory(user.pk)
        Turn.objects.bulk_create(turns)
        RecallEntry.objects.bulk_create(entries)
        note_change(user.pk, "additions")


if __name__ == "__main__":
    main()
