"""Who may have a document's file. One that holds hidden content is for staff until released."""

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from knowledge.library.documents import lock_document
from knowledge.library.sightings import note_sightings
from knowledge.models import Document, Sighting
from knowledge.parsers import may_hide
from knowledge.parsers.sniffing import TELLING_BYTES
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Forbidden, NotFound

_FOR_STAFF = (
    "This file has not been read yet, or may hold hidden or deleted content. It is for staff "
    "until they release it."
)


def is_for_staff(document: Document, start: bytes = b"") -> bool:
    """Until an old file has been checked, its type decides. `start` can show its true one."""
    if document.is_released:
        return False
    if not document.original:  # nothing has read it, so it could hold anything
        return True
    if document.hides_content is None:
        return may_hide(document.offered_name, start)
    return document.hides_content


def may_open(user: User, document: Document, start: bytes = b"") -> bool:
    return user.is_staff or not is_for_staff(document, start)


def open_original(user: User, document: Document) -> "File[bytes]":
    try:
        file = default_storage.open(document.offered_file)
    except FileNotFoundError:
        raise NotFound("This file was just replaced or deleted.") from None
    if not may_open(user, document, file.read(TELLING_BYTES)):
        file.close()
        raise Forbidden(_FOR_STAFF)
    file.seek(0)
    note_sightings(user, [document.pk], Sighting.How.FILE)
    return file


@transaction.atomic
def set_released(document: Document, is_released: bool, actor: User) -> None:
    """It holds for this one file, so the next version is for staff again."""
    document = lock_document(document)
    if is_released != document.is_released:
        file = document.offered_file if is_released else ""
        Document.objects.filter(pk=document.pk).update(released_file=file)
        record("document.released" if is_released else "document.unreleased", actor.pk, document.pk)
        note(Document, document.pk)
