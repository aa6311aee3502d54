import os
from copy import copy

import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from knowledge.ingestion.passages import labelled_to_fit, split_to_fit
from knowledge.ingestion.reembedding import is_chosen
from knowledge.models import Passage
from knowledge.parsers.types import Parsed, Section
from knowledge.search.candidates import find_candidates
from knowledge.search.index import passage_index
from ragchat.inference.configured import embedder
from tests.scripted_embedder import ScriptedEmbedder
from tests.support.jobs import sweep


def changed(**attributes):
    model = copy(embedder())
    vars(model).update(attributes)
    return model


def test_another_models_vectors_are_never_compared_even_at_the_same_width(shop):
    other, asked = changed(id="other"), embedder().embed_queries(["refunds"])
    assert find_candidates(lambda: asked, [], other, None, 5) == []
    (by_words,) = find_candidates(lambda: asked, [{"refund": 1.0}], other, None, 5)
    assert (by_words.hit.filename, by_words.vector) == ("refunds.txt", None)


def test_a_passage_is_embedded_whole_however_long_its_label():
    model = changed(max_tokens=128)
    section = Section("Refunds take nine days. " * 80, "第一章 > " * 40 + "Refunds")
    for passage in split_to_fit(Parsed((section,)), model):
        text = labelled_to_fit("Handbook", passage, model)
        assert text.endswith(f"> Refunds\n{passage.text}")
        assert model.count_tokens(text) <= 126


@pytest.mark.server_profile  # the matrix takes any width
def test_vectors_too_wide_for_pgvector_are_refused_by_name(store):
    with pytest.raises(ImproperlyConfigured, match=r"4096 numbers.*4000 at most"):
        passage_index().prepare(changed(id="wide", dimensions=4096))


def test_the_latest_worker_chooses_the_embedder_until_it_is_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "DATA_DIR", tmp_path)
    assert [is_chosen(name) for name in ("old", "new", "old", "new")] == [True, True, False, True]
    os.utime(tmp_path / "embedder", (0, 0))
    assert [is_chosen(name) for name in ("old", "new")] == [True, False]


def test_after_a_change_of_embedder_words_find_a_document_until_it_is_embedded_again(
    member, shop, settings
):
    def best():
        return member.search("refunds")[0]["filename"]

    with ScriptedEmbedder() as endpoint:
        settings.EMBEDDER, settings.EMBEDDER_BASE_URL = "another-64", endpoint.url
        assert best() == "refunds.txt"
        sweep()
        assert best() == "refunds.txt"
    kinds = {(passage.embedder, len(passage.vector)) for passage in Passage.objects.all()}
    assert kinds == {("endpoint:another-64@64", 64)}
