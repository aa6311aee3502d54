"""The REST routes for collections, and the groups that they can be restricted to."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from knowledge.library import collections
from ragchat.accounts.models import Group, Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Page, Pager, Shape, optional

api = Section("Collections")


class ChangeForm(Form):
    name = CleanText(max_length=100, required=False)
    restricted = serializers.BooleanField(required=False)
    groups = serializers.PrimaryKeyRelatedField(
        queryset=Group.objects.all(), pk_field=serializers.UUIDField(), many=True, required=False
    )


class CreateForm(ChangeForm):
    name = CleanText(max_length=100)


class CollectionShape(Shape):
    id: UUID
    name: str
    default: bool
    restricted: bool
    documents: int
    groups: list[UUID] = optional()
    """For staff only"""


class GroupShape(Shape):
    id: UUID
    name: str


@api.route("GET", "collections/")
def list_collections(user: User, pager: Pager) -> Page[CollectionShape]:
    """List the collections that you may read."""
    return pager.page(collections.collections_of(user), "name", partial(_describe, user))


@api.route("POST", "collections/", Role.STAFF)
def create_collection(user: User, body: CreateForm) -> Created[CollectionShape]:
    """Create a collection. Naming groups restricts it."""
    form = body.read()
    with transaction.atomic():
        collection = collections.create_collection(form.pop("name"), user)
        collections.change_collection(collection.pk, user, **form)
    return get_collection(user, collection.pk), 201


@api.route("GET", "collections/<uuid:collection_id>/")
def get_collection(user: User, collection_id: UUID) -> CollectionShape:
    """Read a collection."""
    return _describe(user, _find(user, collection_id))


@api.route("PATCH", "collections/<uuid:collection_id>/", Role.STAFF)
def change_collection(user: User, collection_id: UUID, body: ChangeForm) -> CollectionShape:
    """Change a collection. Only restricted: false opens it."""
    collections.change_collection(collection_id, user, **body.read())
    return get_collection(user, collection_id)


@api.route("DELETE", "collections/<uuid:collection_id>/", Role.STAFF)
def delete_collection(user: User, collection_id: UUID) -> None:
    """Delete an empty collection."""
    collections.delete_collection(_find(user, collection_id), user)


@api.route("GET", "groups/", Role.STAFF)
def list_groups(pager: Pager) -> Page[GroupShape]:
    """List the groups."""
    return pager.page(Group.objects.all(), "name", GroupShape.of)


def _find(user: User, collection_id: UUID) -> Any:
    return get_object_or_404(collections.collections_of(user), pk=collection_id)


def _describe(user: User, collection: Any) -> CollectionShape:
    shape = CollectionShape.of(collection, default=collection.is_default, documents=collection.size)
    if user.is_staff:
        shape.groups = [group.pk for group in collection.groups.all()]
    return shape
