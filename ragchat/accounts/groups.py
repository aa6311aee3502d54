"""Making groups and changing who is in them."""

from django.db import IntegrityError, transaction

from ragchat.accounts.models import Group, Membership, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.text import clean_line


@transaction.atomic
def create_group(name: str, actor: User) -> Group:
    if not (name := clean_line(name)):
        raise Refusal("Give the group a name.")
    taken = Conflict("There is already a group with that name.")
    if Group.objects.filter(name__iexact=name).exists():
        raise taken
    try:
        group = Group.objects.create(name=name)
    except IntegrityError:
        raise taken from None
    record("group.created", actor.pk, group.pk)
    return group


@transaction.atomic
def delete_group(group: Group, actor: User) -> None:
    members = group.members.count()
    Group.objects.filter(pk=group.pk).delete()
    record("group.deleted", actor.pk, group.pk, members=members)
    note(Group, group.pk)


@transaction.atomic
def add_member(group: Group, user: User, actor: User) -> None:
    _, added = Membership.objects.get_or_create(group=group, user=user)
    if added:
        record("group.member_added", actor.pk, user.pk, group=str(group.pk))
        note(User, user.pk)


@transaction.atomic
def remove_member(group: Group, user: User, actor: User) -> None:
    removed, _ = Membership.objects.filter(group=group, user=user).delete()
    if removed:
        record("group.member_removed", actor.pk, user.pk, group=str(group.pk))
        note(User, user.pk)
