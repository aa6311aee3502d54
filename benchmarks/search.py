"""Times the product's `search()` with history, the question's embedding included."""

import os
import time
from pathlib import Path

import numpy as np

from benchmarks.store import opened_store, options
from benchmarks.texts import TOPICS, Writer

K = 20  # as many as a turn asks for
WARM_UP = 10
RECALL_QUESTIONS = 20
RECALL_OF = 30  # as many as a search asks of the index


def main():
    parser = options(__doc__)
    parser.add_argument("--passages", type=int, default=10_000)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--store", type=Path, help="keep the stores in this folder, to reuse them")
    parser.add_argument("--shared-buffers", default="128MB", help="PostgreSQL's own default")
    asked = parser.parse_args()
    folder = asked.store and asked.store.resolve() / f"{asked.profile}-{asked.passages}"
    with opened_store(asked.profile, folder, asked.shared_buffers):
        from benchmarks import corpus
        from knowledge.models import Passage
        from ragchat import startup

        if not Passage.objects.exists():
            print("Filling the store", flush=True)
            corpus.fill(asked.passages)
        corpus.warm_up()
        started = time.perf_counter()
        startup.load_search()
        print(f"{asked.profile}, {Passage.objects.count():,} passages", end=", ")
        print(f"loaded in {time.perf_counter() - started:.1f} s, load {os.getloadavg()[0]:.1f}")
        print(f"{'':28}{'p50 ms':>8}{'p95 ms':>8}{'CPU p95':>9}{f'got {K}':>8}{'recall':>8}")
        for seed, (name, (user, scope)) in enumerate(corpus.searchers().items()):
            queries = follow_ups(WARM_UP + asked.questions, seed)
            wall, cpu, full = np.array([timed(user, q, scope) for q in queries][WARM_UP:]).T
            print(
                f"{name:28}{np.median(wall):8.1f}{np.percentile(wall, 95):8.1f}"
                f"{np.percentile(cpu, 95):9.1f}{full.mean():8.0%}"
                f"{recall(user, queries[:RECALL_QUESTIONS], scope):8.3f}",
                flush=True,
            )


def follow_ups(count, seed):
    from knowledge.search.query import build_query
    from ragchat.inference.chat_requests import Message

    writer, queries = Writer(seed), []
    for topic in writer.random.integers(TOPICS, size=count):
        history = []
        for _ in range(4):
            history.append(Message("user", writer.question(topic)))
            history.append(Message("assistant", writer.text(topic, 90)))
        queries.append(build_query(writer.question(topic), history))
    return queries


def timed(user, query, scope):
    from knowledge.search.ranking import search

    cpu = cpu_seconds()
    started = time.perf_counter()
    hits = search(user, query, K, scope).hits
    wall = time.perf_counter() - started
    return 1000 * wall, 1000 * (cpu_seconds() - cpu), len(hits) == K


def cpu_seconds():
    """This process's, and on Linux its PostgreSQL backend's. A busy machine changes it little."""
    from django.db import connection

    seconds = time.process_time()
    if connection.vendor == "postgresql":
        figures = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
        seconds += int(figures.read_text().split()[0]) / 1e9 if figures.exists() else 0
    return seconds


def recall(user, queries, scope):
    """The share of the truly nearest passages that the index proposes."""
    from benchmarks.corpus import stored_vectors
    from knowledge.models import Passage
    from knowledge.search.index import passage_index
    from knowledge.search.scope import documents_within
    from ragchat.inference.configured import embedder

    ids, vectors = stored_vectors()
    within = documents_within(user, scope)
    allowed = np.ones(len(ids), bool)
    if within is not None:
        passages = Passage.objects.filter(edition__document__in=within)
        allowed = np.isin(ids, list(passages.values_list("pk", flat=True)))
    texts = [
        text for query in queries for text in (query.question, f"{query.question} {query.context}")
    ]
    shares = []
    for vector in embedder().embed_queries(texts):
        exact = ids[allowed][np.argsort(-(vectors @ vector)[allowed])[:RECALL_OF]]
        found = passage_index().propose(vector[None].copy, [], embedder(), within, RECALL_OF)
        shares.append(np.isin(exact, list(found)).mean())
    return np.mean(shares)


if __name__ == "__main__":
    main()
