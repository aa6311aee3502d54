"""The REST routes for collections, and the groups that they can be restricted to."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge.library import collections
from knowledge.models import Collection
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Group, Role, User
from ragchat.base.api import CleanText, list_response, read
from ragchat.base.errors import Refusal


class ChangeForm(serializers.Serializer[Any]):
    name = CleanText(max_length=100, required=False)
    restricted = serializers.BooleanField(required=False)
    groups = serializers.PrimaryKeyRelatedField(
        queryset=Group.objects.all(), pk_field=serializers.UUIDField(), many=True, required=False
    )


class CreateForm(ChangeForm):
    name = CleanText(max_length=100)


class CollectionsView(APIView):
    def get(self, request: Request) -> Response:
        user = caller(request)
        return list_response(request, collections_of(user), "name", partial(_describe, user))

    def post(self, request: Request) -> Response:
        user, form = caller(request, Role.STAFF), read(CreateForm, request.data)
        with transaction.atomic():
            collection = collections.create_collection(form["name"], user)
            _change_readers(collection, form, user)
        return Response(_describe(user, _find(user, collection.pk)), 201)


class CollectionView(APIView):
    def get(self, request: Request, collection_id: UUID) -> Response:
        user = caller(request)
        return Response(_describe(user, _find(user, collection_id)))

    def patch(self, request: Request, collection_id: UUID) -> Response:
        user, form = caller(request, Role.STAFF), read(ChangeForm, request.data)
        with transaction.atomic():
            collection = collections.lock_collection(collection_id)
            if "name" in form:
                collections.rename_collection(collection, form["name"], user)
            _change_readers(collection, form, user)
        return self.get(request, collection_id)

    def delete(self, request: Request, collection_id: UUID) -> Response:
        user = caller(request, Role.STAFF)
        collections.delete_collection(_find(user, collection_id), user)
        return Response(status=204)


@api_view(["GET"])
def groups(request: Request) -> Response:
    caller(request, Role.STAFF)
    return list_response(
        request, Group.objects.all(), "name", lambda group: {"id": group.pk, "name": group.name}
    )


def collections_of(user: User) -> QuerySet[Any]:
    visible = Collection.objects.visible_to(user).annotate(size=Count("documents"))
    return visible.prefetch_related("groups").order_by("name")


def _find(user: User, collection_id: UUID) -> Any:
    return get_object_or_404(collections_of(user), pk=collection_id)


def _change_readers(collection: Collection, form: dict[str, Any], user: User) -> None:
    """Naming groups restricts. Only `restricted: false` opens, never an empty list."""
    restricted = form.get("restricted", collection.restricted or bool(form.get("groups")))
    if form.get("groups") and not restricted:
        raise Refusal("Only a restricted collection has groups.")
    chosen = form.get("groups", list(collection.groups.all()))
    collections.set_readers(collection, chosen if restricted else None, user)


def _describe(user: User, collection: Any) -> dict[str, Any]:
    """Load the collection with `collections_of`."""
    described = {
        "id": collection.pk,
        "name": collection.name,
        "default": collection.is_default,
        "restricted": collection.restricted,
        "documents": collection.size,
    }
    if user.is_staff:
        described["groups"] = [group.pk for group in collection.groups.all()]
    return described
