"""Which documents a search may find: those that the person can read, narrowed as they ask."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Collection, Document
from ragchat.accounts.models import User


@dataclass(frozen=True)
class Scope:
    """An empty field does not narrow. A document must match one value of each other field."""

    collections: tuple[UUID, ...] = ()
    documents: tuple[UUID, ...] = ()
    tags: tuple[str, ...] = ()


EVERYTHING = Scope()


def documents_within(user: User, scope: Scope) -> QuerySet[Document] | None:
    """None when no document is ruled out, which spares the index a filter."""
    if scope == EVERYTHING and reads_everything(user):
        return None
    return readable(user, scope)


def readable(user: User, scope: Scope) -> QuerySet[Document]:
    documents = Document.objects.visible_to(user)
    if scope.collections:
        documents = documents.filter(collection__in=scope.collections)
    if scope.documents:
        documents = documents.filter(pk__in=scope.documents)
    return documents.tagged(scope.tags) if scope.tags else documents


def reads_everything(user: User) -> bool:
    if user.is_staff or not user.is_active:
        return user.is_active
    return not Collection.objects.exclude(pk__in=Collection.objects.open_to_member(user)).exists()
