"""Uploaded files, in Django's storage. A file that no document needs is always deleted in the end.

The storage is outside any transaction, so such a file has a `LooseFile` row until it is gone.
"""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from knowledge.ingestion.versions import VersionsLeft, delete_every_version
from knowledge.models import Document, LooseFile
from ragchat.base.errors import Unavailable, as_outage
from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)

_LONGEST_UPLOAD = timedelta(hours=1)
_AFTER_A_REFUSAL = timedelta(hours=1)  # each try leaves another delete marker


@contextmanager
def storing(content: "File[bytes]") -> Iterator[str]:
    """Gives the new file's name inside a transaction, and keeps the file only if that commits."""
    name = uuid.uuid4().hex
    LooseFile.objects.create(name=name, due=timezone.now() + _LONGEST_UPLOAD)
    release_connection()
    try:
        name = _save(name, content)
        with transaction.atomic():
            LooseFile.objects.filter(name=name).delete()
            yield name
    except Exception:
        with suppress(DatabaseError):
            _delete(name)
        raise


def discard_files(document_id: uuid.UUID, *names: str) -> None:
    """Call it in the transaction in which a document lets go of them. One still in use stays."""
    for name in filter(None, names):
        LooseFile.objects.get_or_create(name=name, defaults={"document_id": document_id})

    def delete() -> None:
        for name in list(loose_files_of(document_id).values_list(flat=True)):
            _delete(name)

    transaction.on_commit(delete, robust=True)


def loose_files_of(document_id: uuid.UUID) -> QuerySet[LooseFile]:
    return LooseFile.objects.filter(document_id=document_id)


def delete_loose_files() -> None:
    for name in list(LooseFile.objects.filter(due__lte=timezone.now()).values_list(flat=True)):
        if not _delete(name):
            return


def _save(name: str, content: "File[bytes]") -> str:
    try:
        return default_storage.save(name, content)
    except Exception as error:  # each backend has errors of its own
        if outage := as_outage(error):
            raise outage from None
        logger.exception("A file could not be stored.")
        raise Unavailable("The file storage is not available. Try again shortly.") from None


def _delete(name: str) -> bool:
    """False if the storage is not available."""
    # A commit that was reported as failed may have gone through, as when its reply was lost.
    if not Document.objects.filter(Q(file=name) | Q(original=name)).exists():
        try:
            delete_every_version(name)
        except VersionsLeft:
            logger.exception("The bucket keeps versions of file %s, and will be asked again.", name)
            LooseFile.objects.filter(name=name).update(due=timezone.now() + _AFTER_A_REFUSAL)
            return True
        except Exception:
            logger.exception("File %s could not be deleted, and waits for the next sweep.", name)
            return False
    LooseFile.objects.filter(name=name).delete()
    return True
