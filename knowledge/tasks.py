import threading

from celery import shared_task
from django.conf import settings

from knowledge.documents import WORK_ON_DOCUMENTS
from knowledge.ingestion import due_documents, ingest_next
from knowledge.search.indexing import remove_discarded

# One of a worker's threads is always left for the short jobs.
_ingesting = threading.BoundedSemaphore(settings.WORKER_THREADS - 1)


@shared_task(name=WORK_ON_DOCUMENTS)
def work_on_documents() -> None:
    """Sent for each upload, and by the sweep. Any run takes whatever is due."""
    if not _ingesting.acquire(blocking=False):
        return
    try:
        while ingest_next(due_documents()):
            pass
        remove_discarded()
    finally:
        _ingesting.release()
