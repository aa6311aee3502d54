"""Models as the hub has them, and the ways in which fetching one fails."""

import json
import shutil

import httpx2
import huggingface_hub
import ml_dtypes
import pytest
from django.core.exceptions import ImproperlyConfigured
from safetensors.numpy import load_file, save_file

from ragchat.inference.configured import embedder
from ragchat.inference.local_embedder import LocalEmbedder
from ragchat.inference.model_files import converted_model


@pytest.fixture
def folder(tmp_path, settings):
    folder = shutil.copytree(converted_model(embedder().id) / "source", tmp_path / "mine")
    settings.MODEL_CACHE = tmp_path / "cache"
    return folder


def test_bfloat16_weights_are_read_and_pooling_is_read_in_either_form(folder):
    weights = load_file(huggingface_hub.hf_hub_download(embedder().id, "model.safetensors"))
    halved = {name: value.astype(ml_dtypes.bfloat16) for name, value in weights.items()}
    save_file(halved, folder / "model.safetensors")

    def vector(**pooling):
        path = converted_model(str(folder)) / "source/1_Pooling/config.json"
        path.write_text(json.dumps(pooling))
        return LocalEmbedder(str(folder)).embed_queries(["refunds take a week"])[0]

    mean, first = vector(pooling_mode="mean"), vector(pooling_mode="cls")
    assert mean @ embedder().embed_queries(["refunds take a week"])[0] > 0.99
    assert first == pytest.approx(vector(pooling_mode_cls_token=True)) and first @ mean < 0.9


@pytest.mark.parametrize(
    ("kind", "words", "fetched"),
    [("mpnet", "not a BERT model", 1), ("bert", "hosts under hf.co", 2)],
)
def test_the_kind_is_checked_before_the_weights_whose_host_may_be_blocked(
    folder, monkeypatch, kind, words, fetched
):
    def download(name, file):
        asked.append(file)
        if file != "config.json":
            raise RuntimeError("CAS service error")  # as the hub's storage client does
        return folder / file

    asked = []
    (folder / "config.json").write_text(json.dumps({"model_type": kind, "hidden_act": "gelu"}))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(ImproperlyConfigured, match=words):
        LocalEmbedder("someone/model")
    assert len(asked) == fetched


def test_the_http_client_can_use_a_socks_proxy():
    with httpx2.Client(proxy="socks5://127.0.0.1:1080") as client:  # it connects only when used
        assert not client.is_closed
