"""The short cuts that a large index takes, brought within reach of a small one."""

import pytest

from knowledge.models import Document, Passage
from knowledge.search import postgres_queries, sqlite
from knowledge.search.index import passage_index
from ragchat.inference.configured import embedder

pytestmark = pytest.mark.both_profiles

TEXTS = {
    "both.txt": "Refunds need a receipt.",
    "rare.txt": "Vouchers never expire.",
    **{f"refund-{n}.txt": f"Refunds take {n} days." for n in range(3)},
    **{f"receipt-{n}.txt": f"Keep receipt {n} safe." for n in range(3)},
}
WEIGHTS = {"voucher": 3.0, "refund": 1.0, "receipt": 1.0}


@pytest.fixture(autouse=True)
def large(add_documents, monkeypatch):
    add_documents(TEXTS)
    monkeypatch.setattr(sqlite, "_RANKED_BY_FTS", 4)
    monkeypatch.setattr(postgres_queries, "_SINGLE_MATCHES", 1)
    monkeypatch.setattr(postgres_queries, "_FEW_DOCUMENTS", 1)


def proposed(limit, questions=(), term_sets=(), within=None):
    vectors = embedder().embed_queries(questions)
    ids = passage_index().propose(lambda: vectors, term_sets, embedder(), within, limit)
    return {each.edition.document.filename for each in Passage.objects.filter(pk__in=ids)}


def test_a_rare_word_or_two_common_ones_come_first_and_one_common_word_fills_up():
    assert proposed(2, term_sets=[WEIGHTS]) == {"rare.txt", "both.txt"}
    assert len(proposed(3, term_sets=[WEIGHTS])) == 3


def test_a_filter_is_applied_before_the_best_are_chosen():
    for names in ({"receipt-0.txt", "receipt-1.txt"}, {"refund-2.txt"}, set()):
        within = Document.objects.filter(filename__in=[*names, "missing.txt"])
        assert proposed(3, term_sets=[WEIGHTS], within=within) == names
        assert proposed(3, questions=["vouchers", "refunds"], within=within) == names
