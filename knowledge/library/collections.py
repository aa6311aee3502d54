"""Making collections, and saying who may read them."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from knowledge.models import Collection, Document, Feed
from knowledge.search.indexing import lock_index
from ragchat.accounts.models import Group, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound, Refusal
from ragchat.base.text import clean_line


def collections_of(user: User) -> QuerySet[Any]:
    """Each with its `size`."""
    size = Count("documents", filter=Q(documents__in=Document.objects.visible_to(user)))
    visible = Collection.objects.visible_to(user).annotate(size=size)
    return visible.prefetch_related("groups").order_by("name")


def narrowest(ids: Sequence[UUID]) -> UUID | None:
    """The first whose readers can all read the others too, if there is one."""
    if len(set(ids)) == 1:
        return ids[0]
    restricted = Collection.objects.filter(pk__in=ids, restricted=True).prefetch_related("groups")
    groups = {each.pk: set(each.groups.all()) for each in restricted}
    fitting = [pk for pk in groups if all(groups[pk] <= others for others in groups.values())]
    return min(fitting, key=ids.index, default=None) if groups else ids[0]


def lock_collection(collection_id: UUID) -> Collection:
    """The index lock keeps a collection from being deleted while a document enters it."""
    lock_index()
    collection = Collection.objects.filter(pk=collection_id).first()
    if collection is None:
        raise NotFound("This collection does not exist, or was deleted.")
    return collection


@transaction.atomic
def create_collection(name: str, actor: User) -> Collection:
    lock_index()
    collection = Collection()
    collection.name = _free_name(name, collection)
    collection.save()
    record("collection.created", actor.pk, collection.pk)
    note(Collection, collection.pk)
    return collection


@transaction.atomic
def rename_collection(collection: Collection, name: str, actor: User) -> None:
    collection = lock_collection(collection.pk)
    if (name := _free_name(name, collection)) != collection.name:
        Collection.objects.filter(pk=collection.pk).update(name=name)
        record("collection.renamed", actor.pk, collection.pk)


@transaction.atomic
def set_readers(collection: Collection, groups: Sequence[Group] | None, actor: User) -> None:
    """None opens it to everyone. With no groups, only staff can read it."""
    collection = lock_collection(collection.pk)
    restricted, chosen = groups is not None, set(groups or ())
    if restricted and collection.is_default:
        raise Conflict("Everyone can always read the default collection. Make another one.")
    if (chosen or not restricted) and Feed.objects.filter(collection=collection, reviewed=False):
        raise Conflict("A new source feeds it. Choose its readers under Sources, beside its files.")
    if (restricted, chosen) == (collection.restricted, set(collection.groups.all())):
        return
    Collection.objects.filter(pk=collection.pk).update(restricted=restricted)
    collection.groups.set(chosen)
    ids = " ".join(sorted(str(group.pk) for group in chosen))
    record("collection.access_changed", actor.pk, collection.pk, restricted=restricted, groups=ids)
    note(Collection, collection.pk)


@transaction.atomic
def change_collection(
    collection_id: UUID,
    actor: User,
    name: str | None = None,
    restricted: bool | None = None,
    groups: Sequence[Group] | None = None,
) -> None:
    """Naming groups restricts. Only `restricted=False` opens, never an empty list."""
    collection = lock_collection(collection_id)
    if name is not None:
        rename_collection(collection, name, actor)
    if restricted is None:
        restricted = collection.restricted or bool(groups)
    if groups and not restricted:
        raise Refusal("Only a restricted collection has groups.")
    chosen = list(collection.groups.all()) if groups is None else groups
    set_readers(collection, chosen if restricted else None, actor)


@transaction.atomic
def delete_collection(collection: Collection, actor: User) -> None:
    collection = lock_collection(collection.pk)
    if collection.is_default:
        raise Conflict("The default collection cannot be deleted.")
    if hasattr(collection, "feed"):
        raise Conflict("A source feeds this collection. Delete the source first.")
    if collection.documents.filter(removed=False).exists():
        raise Conflict("This collection still holds documents. Move or delete them first.")
    if collection.documents.exists():
        raise Conflict(
            "Answers may rest on its removed documents. List those, and delete them first."
        )
    Collection.objects.filter(pk=collection.pk).delete()
    record("collection.deleted", actor.pk, collection.pk)
    note(Collection, collection.pk)


def _free_name(name: str, collection: Collection) -> str:
    name = clean_line(name)
    if not name:
        raise Refusal("Give the collection a name.")
    if Collection.objects.filter(name__iexact=name).exclude(pk=collection.pk).exists():
        raise Conflict("There is already a collection with that name.")
    return name
