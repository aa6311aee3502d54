import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from knowledge.library.collections import create_collection, set_readers
from knowledge.library.tags import add_tags
from knowledge.models import DEFAULT_COLLECTION_ID, Document, Edition, Passage
from knowledge.search.indexing import add_passages, lock_index, publish
from ragchat.inference.configured import embedder
from tests.knowledge.test_access import listed
from tests.support.clients import expect

pytestmark = pytest.mark.both_profiles


@transaction.atomic
def add_synthetic(filename, collection_id, vectors):
    lock_index()
    model = embedder().id
    document = Document.objects.create(
        filename=filename, collection_id=collection_id, file="none", size=1, status="ready"
    )
    edition = Edition.objects.create(document=document, embedder=model)
    fields = {"edition": edition, "embedder": model, "text": "Filler.", "terms": "filler"}
    units = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    add_passages([Passage(position=i, vector=unit, **fields) for i, unit in enumerate(units)])
    publish(edition)
    return document


def test_a_filter_that_keeps_one_passage_in_a_hundred_still_gives_k(staff, member):
    (asked,) = embedder().embed_queries(["refunds"])
    noise = np.random.default_rng(0).normal(size=(3000, len(asked)))
    most = create_collection("Most", staff.user)
    set_readers(most, [], staff.user)
    # No word matches, and what is ruled out is nearer than all that is wanted.
    add_synthetic("most.txt", most.pk, noise[30:] + 10 * asked)
    few = add_synthetic("few.txt", DEFAULT_COLLECTION_ID, noise[:30])
    add_tags(few, ["rare"])
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE knowledge_passage")
    assert {hit["filename"] for hit in staff.search("refunds", k=20)} == {"most.txt"}
    for client, narrowed in [
        (member, {}),
        (staff, {"tags": ["rare"]}),
        (staff, {"documents": [str(few.pk)]}),
        (staff, {"collections": [str(DEFAULT_COLLECTION_ID)]}),
    ]:
        hits = client.search("refunds", k=20, **narrowed)
        assert [hit["filename"] for hit in hits] == ["few.txt"] * 20, narrowed


def test_a_search_needs_one_match_in_each_filter(staff, shop):
    add_tags(shop["returns.txt"], ["policy", "web"])
    add_tags(shop["late.txt"], ["store"])

    def found(**filters):
        return sorted(hit["filename"] for hit in staff.search("returns", **filters))

    assert found(tags=["Policy", "web", "store"]) == ["late.txt", "returns.txt"]
    assert found(tags=["policy", "store"], documents=[str(shop["late.txt"].pk)]) == ["late.txt"]
    assert found(tags=["unused"]) == []
    assert len(found(tags=[], collections=None)) == 5
    for bad in [{"tags": "policy"}, {"documents": ["late.txt"]}, {"collections": [None]}]:
        refusal = expect(staff.post("search/", json={"query": "returns"} | bad), 400)
        assert next(iter(bad)) in refusal["detail"]


def test_tags_are_tidied_and_counted(staff, shop):
    address = f"documents/{shop['late.txt'].pk}/"
    add_tags(shop["how.txt"], ["store"])
    tags = [" Store ", "store", "", "Cafe\u0301"]
    assert expect(staff.patch(address, json={"tags": tags}))["tags"] == ["café", "store"]
    for bad in ("a, b", "x" * 51):
        assert "no comma" in expect(staff.patch(address, json={"tags": [bad]}), 400)["detail"]
    counts = [{"name": "café", "documents": 1}, {"name": "store", "documents": 2}]
    assert expect(staff.get("tags/"))["results"] == counts


def test_the_list_is_filtered_by_name_status_collection_and_tag(staff, shop):
    other = str(create_collection("Other", staff.user).pk)
    staff.add("broken.pdf", b"not a PDF", collection=other, tags=["old", "scan"])
    assert listed(staff, "documents/", "filename", name="REFUND") == ["refunds.txt"]
    for query in [{"status": "failed"}, {"collection": other}, {"tag": "scan"}]:
        assert listed(staff, "documents/", "filename", **query) == ["broken.pdf"]
    assert listed(staff, "documents/", "filename", status="ready", tag="scan") == []
    assert staff.get("documents/", params={"status": "lost"}).status_code == 400


def test_ingest_files_into_a_named_collection_and_adds_tags(make_user, tmp_path):
    (tmp_path / "pay.txt").write_text("Salaries are paid monthly.")
    with pytest.raises(CommandError, match="use one of: General"):
        call_command("ingest", tmp_path, "--collection", "Pay")
    pay = create_collection("Pay", make_user("staff"))
    call_command("ingest", tmp_path, "--collection", "pay", "--tag", "HR", "--tag", "2026")
    call_command("ingest", tmp_path, "--collection", "Pay", "--tag", "board")
    document = Document.objects.get()
    assert (document.collection, document.status) == (pay, "ready")
    assert [tag.name for tag in document.tags.all()] == ["2026", "board", "hr"]
