import threading

from celery import shared_task
from django.conf import settings

from knowledge.ingestion.reembedding import follow_embedder, is_chosen
from knowledge.ingestion.uploads import WORK_ON_DOCUMENTS, due_documents, ingest_next
from knowledge.library.files import delete_loose_files
from knowledge.search.indexing import remove_discarded
from ragchat.base.jobs import stopping
from ragchat.inference.configured import embedder

# One of a worker's threads is always left for the short jobs, and half of the rest for memory.
_ingesting = threading.BoundedSemaphore(settings.WORKER_THREADS // 2)
_reembedding = threading.Lock()


@shared_task(name=WORK_ON_DOCUMENTS)
def work_on_documents() -> None:
    """Sent for each upload, and by the sweep. Any run takes whatever is due."""
    if embedder().id:
        is_chosen(embedder().id)  # renews the choice, however busy the other threads are
    while _ingesting.acquire(blocking=False):
        try:
            _work()
        finally:
            _ingesting.release()
        # An upload's own run may have found no thread free a moment ago.
        if stopping.is_set() or not due_documents().exists():
            return


@shared_task
def sweep_files() -> None:
    delete_loose_files()


def _work() -> None:
    if ingest_next(due_documents()):
        return
    remove_discarded()
    if _reembedding.acquire(blocking=False):
        try:
            follow_embedder()
        finally:
            _reembedding.release()
