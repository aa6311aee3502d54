"""Who looks after a document, when it is due, and whether it is held from members."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from knowledge.library.documents import lock_document
from knowledge.models import Document
from knowledge.search.indexing import lock_index
from ragchat.accounts.models import Role, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound

LIFE = ("owner", "review_on", "expires_on")


def possible_owners() -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(role=Role.MEMBER).order_by("username")


@transaction.atomic
def set_life(document_ids: Collection[UUID], actor: User, **life: object) -> None:
    """Takes any of `LIFE`, and None clears one. If a document is missing, none is changed."""
    lock_index()
    ids = set(document_ids)
    if life and Document.objects.filter(pk__in=ids).update(**life) < len(ids):
        raise NotFound("One of these documents does not exist, or was deleted.")
    if "expires_on" in life:
        for pk in ids:
            record("document.expiry_set", actor.pk, pk, on=str(life["expires_on"] or "never"))
        note(Document, *ids)


@transaction.atomic
def set_held(document: Document, is_held: bool, actor: User) -> None:
    """A confirmation is of the version that serves, so the next one is looked through again."""
    document = lock_document(document)
    if is_held == document.held:
        return
    if not document.findings:
        raise Conflict("Nothing was found in it. To keep it from members, move it.")
    Document.objects.filter(pk=document.pk).update(held=is_held, held_late=is_held)
    record("document.held" if is_held else "document.confirmed", actor.pk, document.pk)
    note(Document, document.pk)
