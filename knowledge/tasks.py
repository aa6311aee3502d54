import threading

from celery import shared_task
from django.conf import settings

from knowledge.ingestion.embedder_choice import fetch_wanted
from knowledge.ingestion.files import delete_loose_files
from knowledge.ingestion.reembedding import follow_embedder, is_chosen
from knowledge.ingestion.rereading import reread_next, screen_next
from knowledge.ingestion.uploads import (
    INGEST_UPLOADS,
    WORK_ON_DOCUMENTS,
    ingest_next,
    let_uploads_pass,
    pending_documents,
)
from knowledge.search.indexing import remove_discarded
from knowledge.sources import feeds
from ragchat.base.jobs import if_free, work_through
from ragchat.inference.configured import embedder

# One of a worker's threads is always left for the short jobs, and half of the rest for memory.
_ingesting = threading.BoundedSemaphore(settings.WORKER_THREADS // 2)
_catching_up, _syncing = threading.Semaphore(), threading.Semaphore()


@shared_task(name=INGEST_UPLOADS)
def ingest_uploads() -> None:
    """Sent for each upload. Any run takes whatever is due."""
    work_through(pending_documents(), lambda: ingest_next(pending_documents()), _ingesting)


@shared_task(name=WORK_ON_DOCUMENTS)
def work_on_documents() -> None:
    if embedder().id:
        is_chosen(embedder().id)  # renews the choice, however busy the other threads are
    fetch_wanted()  # on any thread, or it would wait behind the uploads that call for it
    ingest_uploads()
    if_free(_ingesting, _tidy_index)


@shared_task(name=feeds.SYNC_SOURCES)
def sync_sources() -> None:
    feeds.queue_scheduled()
    work_through(feeds.wanted_feeds(), feeds.sync_next, _syncing)


@shared_task
def sweep_files() -> None:
    delete_loose_files()


def _tidy_index() -> None:
    remove_discarded()
    if_free(_catching_up, _catch_up)


def _catch_up() -> None:
    while screen_next() or reread_next():
        let_uploads_pass()
    follow_embedder()
