"""Takes in an export of ChatGPT's or Claude's, to be imported in the background."""

from datetime import timedelta
from typing import IO

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.claims import claimed
from conversations.memory.state import lock_memory
from conversations.models import PIECE_BYTES, Import, ImportPiece
from ragchat.accounts.models import User
from ragchat.base.errors import Busy, Conflict
from ragchat.base.jobs import send_on_commit
from ragchat.base.leases import new_lease

RUN_IMPORTS = "conversations.tasks.run_imports"
INTERRUPTED = "The import was interrupted. Import the file again to add the rest."
_REPORTS_KEPT = timedelta(days=1)
_PIECES_AT_ONCE = 16


def start_import(user: User, file: IO[bytes], size: int) -> Import:
    """The request holds the lease while it stores the file, so a worker clears up if it dies."""
    with transaction.atomic():
        lock_memory(user.pk)
        if user.imports.filter(status=Import.Status.PENDING).exists():
            raise Busy("An import of yours is still running. Wait for it to end.")
        job = user.imports.create(size=size, lease_until=new_lease())
    file.seek(0)
    try:
        for number, content in enumerate(iter(lambda: file.read(PIECE_BYTES), b"")):
            job.pieces.create(owner=user, number=number, content=content)
            if number % _PIECES_AT_ONCE == 0:
                claimed(job).update(lease_until=new_lease())
    except IntegrityError:
        raise Conflict(INTERRUPTED) from None
    claimed(job).update(lease_until=None)
    send_on_commit(RUN_IMPORTS)
    return job


def drop_uploads(jobs: QuerySet[Import]) -> None:
    """A few pieces at a time, since SQLite overwrites each while other writers wait."""
    pieces = ImportPiece.objects.filter(job__in=jobs)
    while ids := list(pieces.values_list("pk", flat=True)[:_PIECES_AT_ONCE]):
        ImportPiece.objects.filter(pk__in=ids).delete()


def abandon_imports() -> None:
    """For a restored store, where one could bring back what has been erased since."""
    drop_uploads(Import.objects.all())
    pending = Import.objects.filter(status=Import.Status.PENDING)
    pending.update(status=Import.Status.FAILED, error=INTERRUPTED, lease_until=None)


def forget_old_imports() -> None:
    ended = Import.objects.exclude(status=Import.Status.PENDING)
    ended.filter(created_at__lt=timezone.now() - _REPORTS_KEPT).delete()
