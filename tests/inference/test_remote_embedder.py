import threading

import numpy as np
import pytest

from ragchat.inference import remote_embedder
from ragchat.inference.embedder import EmbedderUnavailable
from ragchat.inference.remote_embedder import BATCH_TEXTS, BATCH_TOKENS, RemoteEmbedder
from ragchat.inference.tokens import estimate_tokens
from tests.scripted_embedder import ScriptedEmbedder, vector_of


@pytest.fixture
def server():
    with ScriptedEmbedder() as server:
        yield server


@pytest.fixture
def model(server):
    model = RemoteEmbedder("first-3", server.url, "")
    model.connect()
    server.requests.clear()
    return model


def reply(*vectors):
    return 200, {"data": [{"embedding": vector} for vector in vectors]}


def test_vectors_come_back_in_order_at_unit_length(server):
    model, texts = RemoteEmbedder("first-1536", server.url, "key"), ["refunds", "parking"]
    assert model.embed_passages(texts) == pytest.approx(
        np.array([vector_of("first-1536", text) / 3 for text in texts])
    )
    assert (model.id, model.dimensions) == ("endpoint:first-1536@1536", 1536)
    # Voyage refuses an encoding_format of "float".
    assert server.requests[-1] == {"model": "first-1536", "input": texts}
    assert server.request_headers[-1]["Authorization"] == "Bearer key"


def test_nothing_of_the_chat_models_is_sent(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-chat")
    RemoteEmbedder("first-3", server.url, "").connect()
    assert "for-chat" not in str(server.request_headers)


def test_requests_are_bounded_and_hold_no_empty_text(server, model):
    texts = ["", " "] * 20 + ["返品 " * 900] * 20
    assert model.embed_passages(texts).shape == (60, 3)
    for request in server.requests:
        tokens = [estimate_tokens(text.strip()) for text in request["input"]]
        assert len(tokens) <= BATCH_TEXTS and sum(tokens) <= BATCH_TOKENS
        assert min(tokens) > 0 and max(tokens) <= model.max_tokens


@pytest.mark.parametrize(
    ("answer", "words", "may_pass"),
    [
        ((200, "<html>secret</html>"), "could not be understood", False),
        ((200, {"error": "secret"}), "could not be understood", False),
        (reply("c2VjcmV0", "c2VjcmV0"), "could not be understood", False),
        (reply([1, 0, 0], [1, 0]), "could not be understood", False),
        (reply([1, 0, 0]), "one vector for each", False),
        (reply([[1, 0, 0]], [[1, 0, 0]]), "one vector for each", False),
        (reply([1, 0, 0], [0, 0, 0]), "zero", False),
        (reply([1, 0, 0], [float("nan"), 1, None]), "not a number", False),
        (reply([1, 0], [0, 1]), "changed from 3 numbers to 2", False),
        ((401, "secret"), "RAGCHAT_EMBEDDER_API_KEY", False),
        ((404, "secret"), "no such model", False),
        ((307, "secret"), "RAGCHAT_EMBEDDER_BASE_URL", False),
        ((429, {"error": {"type": "insufficient_quota"}}), "out of credit", False),
        ((429, "secret"), "too busy", True),
        ((502, "secret"), "HTTP 502", True),
    ],
)
def test_a_bad_reply_is_named_and_not_asked_for_again(server, model, answer, words, may_pass):
    server.script = lambda request: answer
    with pytest.raises(EmbedderUnavailable, match=words) as raised:
        model.embed_passages(["refunds", "parking"])
    assert (raised.value.may_pass, len(server.requests)) == (may_pass, 1)
    assert "secret" not in str(raised.value)


def test_after_one_question_times_out_the_next_do_not_wait(server, model, monkeypatch):
    monkeypatch.setattr(remote_embedder, "QUESTION_SECONDS", 0.2)
    released = threading.Event()
    server.script = lambda request: released.wait(10) and None
    with pytest.raises(EmbedderUnavailable, match="too long to respond"):
        model.embed_queries(["refunds"])
    released.set()
    with pytest.raises(EmbedderUnavailable, match="too long to respond"):
        model.embed_queries(["parking"])
    assert "parking" not in str(server.requests)
    assert len(model.embed_passages(["parking"])) == 1


def test_a_server_that_takes_few_texts_at_once_is_sent_few(server, model):
    refusal = 400, {"error": {"message": "batch size is invalid, it should not be larger than 10"}}
    server.script = lambda request: refusal if len(request["input"]) > 10 else None
    texts = [f"text{number}" for number in range(40)]
    vectors = model.embed_passages(texts)
    server.requests.clear()
    assert model.embed_passages(texts) == pytest.approx(vectors)
    assert max(len(request["input"]) for request in server.requests) <= 10
    assert vectors[-1] == pytest.approx(vector_of("first-3", "text39") / 3)


def test_a_text_that_is_too_long_by_itself_is_named_soon(server, model):
    server.script = lambda request: (500, "input is too large to process")
    with pytest.raises(EmbedderUnavailable, match="too long") as raised:
        model.embed_passages(["refunds"] * 32)
    assert (raised.value.may_pass, len(server.requests)) == (False, 6)


def test_an_address_keeps_its_query_and_a_question_gets_its_instruction(server, settings):
    server.query, settings.EMBEDDER_QUERY_INSTRUCTION = "?api-version=1", "Find passages:"
    model = RemoteEmbedder("first-3", server.url + server.query, "")
    model.embed_queries(["refunds"])
    model.embed_passages(["refunds"])
    assert [each["input"] for each in server.requests[-2:]] == [
        ["Find passages: refunds"],
        ["refunds"],
    ]
