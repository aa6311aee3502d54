import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ragchat.inference.configured import embedder
from ragchat.inference.queries import Batcher, once_each


def test_short_texts_that_gather_go_in_one_batch_and_each_gets_its_own_vector():
    batches, busy, release = [], threading.Event(), threading.Event()

    def embed(texts):
        batches.append(texts)
        busy.set()
        release.wait(30)
        return np.array([[len(text)] for text in texts])

    batcher, long = Batcher(embed, threads=1), "long " * 100
    results = [once_each(["a"], batcher.add)]
    busy.wait(30)
    results += [once_each(texts, batcher.add) for texts in (["bb", long], ["ccc", "ccc"])]
    release.set()
    assert [result().ravel().tolist() for result in results] == [[1], [2, 500], [3, 3]]
    assert batches == [["a"], ["bb", "ccc"], [long]]


def test_a_failure_reaches_whoever_waits():
    with pytest.raises(ZeroDivisionError):
        once_each(["a"], Batcher(lambda texts: 1 / 0).add)()


def test_a_crowd_gets_the_vectors_that_each_would_get_alone():
    questions = [f"Who approves {'very ' * n}long leave?" for n in range(16)]
    alone = [embedder().embed_queries([question])[0] for question in questions]
    with ThreadPoolExecutor(16) as crowd:
        together = crowd.map(lambda q: embedder().start_embedding_queries([q])()[0], questions)
    assert np.vecdot(alone, list(together)).min() > 0.9995
