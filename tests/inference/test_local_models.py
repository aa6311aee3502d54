import shutil

import numpy as np
import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from huggingface_hub import hf_hub_download

from ragchat.inference.configured import embedder, reranker
from ragchat.inference.local_embedder import LocalEmbedder
from ragchat.inference.model_files import converted_model, model_id


def test_the_converted_reranker_agrees_with_its_model_card():
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = reranker().score("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.61, -4.32], abs=0.4)


def test_vectors_are_unit_length_and_do_not_depend_on_their_batch():
    texts = ["Refunds take a week.", "word " * 5000, "", "[SEP] 返品 😀"]
    together = embedder().embed_passages(texts)
    alone = np.concatenate([embedder().embed_passages([text]) for text in texts])
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert (together * alone).sum(axis=1).min() > 0.99


def test_a_folder_that_is_not_a_model_is_named(tmp_path):
    with pytest.raises(ImproperlyConfigured, match=r"has no config\.json"):
        LocalEmbedder(str(tmp_path))


def test_a_folder_embeds_as_its_hub_model_does_and_is_known_by_its_weights(tmp_path, monkeypatch):
    hub = embedder()
    folder = shutil.copytree(converted_model(hub.id) / "source", tmp_path / "mine")
    shutil.copy(hf_hub_download(hub.id, "model.safetensors"), folder)
    monkeypatch.setattr(settings, "MODEL_CACHE", tmp_path / "cache")
    model = LocalEmbedder(str(folder))
    assert model.embed_queries(["refunds"]) == pytest.approx(hub.embed_queries(["refunds"]))
    assert model.max_tokens == hub.max_tokens
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").write_bytes(b"trained some more")
    assert model_id(str(folder)) != model.id
