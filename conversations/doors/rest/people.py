"""The REST routes with which admins manage people and groups."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from ragchat.accounts import groups, second_factors, users
from ragchat.accounts.models import Group, Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Page, Pager, Shape, one_of
from ragchat.base.errors import Refusal

api = Section("People")
_PEOPLE = User.objects.select_related("second_factor").prefetch_related("groups")


class PeopleQuery(Form):
    username = CleanText(max_length=150, required=False)


class PersonForm(Form):
    active = serializers.BooleanField(required=False)
    role = serializers.ChoiceField(Role.values, required=False)
    groups = serializers.ListField(
        child=CleanText(max_length=100),
        max_length=5000,
        required=False,
        help_text="All their groups, each by its id or its name",
    )


class NewGroupForm(Form):
    name = CleanText(max_length=100)


class PersonShape(Shape):
    id: UUID
    username: str
    role: Annotated[str, one_of(Role)]
    active: bool
    groups: list[UUID]
    group_names: list[str]
    """In the same order"""
    two_factor: bool
    created_at: datetime
    last_login: datetime | None


class GroupMembersShape(Shape):
    id: UUID
    name: str
    members: list[UUID]


@api.route("GET", "people/", Role.ADMIN)
def list_people(query: PeopleQuery, pager: Pager) -> Page[PersonShape]:
    """List the people."""
    name = query.read().get("username")
    found = _PEOPLE.filter(username__iexact=name) if name else _PEOPLE.all()
    return pager.page(found, "username", _describe)


@api.route("GET", "people/<uuid:user_id>/", Role.ADMIN)
def get_person(user_id: UUID) -> PersonShape:
    """Read a person."""
    return _describe(get_object_or_404(_PEOPLE, pk=user_id))


@api.route("PATCH", "people/<uuid:user_id>/", Role.ADMIN)
def change_person(user: User, user_id: UUID, body: PersonForm) -> PersonShape:
    """Change a person's role or groups, or deactivate them, which ends sessions and tokens."""
    person, changes = get_object_or_404(User, pk=user_id), body.read()
    if not changes:
        raise Refusal("Give at least one of active, role and groups.")
    with transaction.atomic():
        person = users.lock_access(person)
        role, active = changes.get("role", person.role), changes.get("active", person.is_active)
        group_ids = groups.ids_of(changes.get("groups", []))
        if (role, active) != (person.role, person.is_active):
            users.change_access(person, role, active, user)
        if "groups" in changes:
            groups.set_groups(person, group_ids, user)
    return get_person(user_id)


@api.route("DELETE", "people/<uuid:user_id>/two-factor/", Role.ADMIN)
def clear_second_factor(user: User, user_id: UUID) -> None:
    """Clear a second factor that was lost."""
    second_factors.clear(get_object_or_404(User, pk=user_id), user)


@api.route("POST", "groups/", Role.ADMIN)
def create_group(user: User, body: NewGroupForm) -> Created[GroupMembersShape]:
    """Create a group."""
    return GroupMembersShape.of(groups.create_group(body.read()["name"], user), members=[]), 201


@api.route("GET", "groups/<uuid:group_id>/", Role.ADMIN)
def get_group(group_id: UUID) -> GroupMembersShape:
    """Read a group, with its members."""
    group = get_object_or_404(Group, pk=group_id)
    members = group.members.order_by("username").values_list("pk", flat=True)
    return GroupMembersShape.of(group, members=list(members))


@api.route("DELETE", "groups/<uuid:group_id>/", Role.ADMIN)
def delete_group(user: User, group_id: UUID) -> None:
    """Delete a group. Its collections stay restricted."""
    groups.delete_group(get_object_or_404(Group, pk=group_id), user)


@api.route("PUT", "groups/<uuid:group_id>/members/<uuid:user_id>/", Role.ADMIN)
def add_group_member(user: User, group_id: UUID, user_id: UUID) -> None:
    """Put a person in a group."""
    group = get_object_or_404(Group, pk=group_id)
    groups.add_member(group, get_object_or_404(User, pk=user_id), user)


@api.route("DELETE", "groups/<uuid:group_id>/members/<uuid:user_id>/", Role.ADMIN)
def remove_group_member(user: User, group_id: UUID, user_id: UUID) -> None:
    """Take a person out of a group."""
    group = get_object_or_404(Group, pk=group_id)
    groups.remove_member(group, get_object_or_404(User, pk=user_id), user)


def _describe(person: User) -> PersonShape:
    return PersonShape.of(
        person,
        active=person.is_active,
        groups=[group.pk for group in person.groups.all()],
        group_names=[group.name for group in person.groups.all()],
        two_factor=hasattr(person, "second_factor"),
    )
