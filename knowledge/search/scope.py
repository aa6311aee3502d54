"""Which documents a search may find: those that the person can read, narrowed as they ask."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, Q, QuerySet

from knowledge.models import Collection, Document, IndexState, Reader, is_silent
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared


@dataclass(frozen=True)
class Scope:
    """An empty field does not narrow. A document must match one value of each other field."""

    collections: tuple[UUID, ...] = ()
    documents: tuple[UUID, ...] = ()
    tags: tuple[str, ...] = ()
    chosen: tuple[UUID, ...] = ()  # documents and collections, for one conversation
    without: tuple[UUID, ...] = ()  # collections that are left out, whatever the others say


EVERYTHING = Scope()


def documents_within(user: User, scope: Scope) -> QuerySet[Document] | None:
    """None when no document is ruled out, which spares the index a filter."""
    if scope == EVERYTHING and reads_everything(user):
        return None
    return readable(user, scope)


def readable(user: User | Reader, scope: Scope) -> QuerySet[Document]:
    documents = Document.objects.visible_to(user).answering().outside(scope.without)
    if scope.collections:
        documents = documents.filter(collection__in=scope.collections)
    if scope.documents:
        documents = documents.filter(pk__in=scope.documents)
    if ids := scope.chosen:
        corrects_one = Q(verified__based_on__in=ids) | Q(verified__based_on__collection__in=ids)
        documents = documents.filter(Q(pk__in=ids) | Q(collection__in=ids) | corrects_one)
    return documents.tagged(scope.tags) if scope.tags else documents


def reads_everything(user: User) -> bool:
    return not _one_ruled_out(Reader.of(user))


@prepared
def _one_ruled_out(user: Reader) -> QuerySet[Any]:
    closed = Collection.objects.exclude(pk__in=Collection.objects.visible_to(user))
    apart = Document.objects.filter(is_silent() if user.is_staff else is_silent() | Q(held=True))
    either = Exists(closed) | Exists(apart)
    return IndexState.objects.filter(either).values_list("pk", flat=True)  # it has one row
