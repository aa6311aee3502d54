"""Ingests a suite's corpus as any other documents are ingested."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from django.core.files.base import ContentFile

from conversations.evaluation.dialogue.suite import Text
from conversations.evaluation.progress import AT_ONCE, progress_bar
from knowledge.documents import add_document
from knowledge.ingestion import due_documents, ingest_next
from knowledge.models import Document
from ragchat.base.errors import Refusal
from ragchat.base.threads import release_connection


@dataclass
class Ingested:
    suite_ids: dict[str, str] = field(default_factory=dict)  # by the id in the store
    not_indexed: dict[str, str] = field(default_factory=dict)


def ingest_corpus(corpus: Mapping[str, Text]) -> Ingested:
    ingested = Ingested()

    def ingest(number: int, suite_id: str) -> None:
        try:
            # A file's name is searched and its folder is not. The id might give the answer away.
            document = _ingest(f"{number}/-.txt", corpus[suite_id])
            ingested.suite_ids[str(document.pk)] = suite_id
        except Refusal as refusal:
            ingested.not_indexed[suite_id] = refusal.detail
        finally:
            release_connection()

    with progress_bar("Indexing", len(corpus)) as advance, ThreadPoolExecutor(AT_ONCE) as threads:
        for _ in threads.map(ingest, range(1, len(corpus) + 1), corpus):
            advance()
    return ingested


def _ingest(filename: str, text: Text) -> Document:
    if not text.text.strip():
        raise Refusal("Its text is empty.")
    content = f"{text.title}\n\n{text.text}".lstrip("\n").encode(errors="replace")
    document, _ = add_document(filename, ContentFile(content), None)
    while document.status == Document.Status.PENDING:
        if not ingest_next(due_documents().filter(pk=document.pk)):
            time.sleep(0.1)  # an attempt broke off, and its lease has to run out
        document.refresh_from_db()
    if document.status == Document.Status.FAILED:
        raise Refusal(document.error)
    return document
