"""Making groups and changing who is in them."""

from collections.abc import Collection
from uuid import UUID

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


@transaction.atomic
def set_groups(user: User, group_ids: Collection[UUID], actor: User | None) -> None:
    """With no actor it is the sign-on provider, which ends only the memberships that it named."""
    theirs = Membership.objects.filter(user=user)
    is_providers = dict(theirs.values_list("group", "by_provider"))
    added = set(group_ids) - set(is_providers)
    removed = {pk for pk in set(is_providers) - set(group_ids) if actor or is_providers[pk]}
    theirs.filter(group__in=removed).delete()
    new = [Membership(user=user, group_id=pk, by_provider=not actor) for pk in added]
    Membership.objects.bulk_create(new, ignore_conflicts=True)
    by_hand = theirs.filter(group__in=group_ids, by_provider=False)
    taken_over = not actor and by_hand.update(by_provider=True)
    for action, changed in [("group.member_removed", removed), ("group.member_added", added)]:
        for pk in changed:
            record(action, actor.pk if actor else None, user.pk, group=str(pk))
    if added or removed or taken_over:
        note(User, user.pk)


def ids_of(ids_or_names: Collection[str]) -> set[UUID]:
    by_name = dict(Group.objects.values_list("name", "pk"))
    known = by_name | {str(pk): pk for pk in by_name.values()}
    if unknown := [each for each in ids_or_names if each not in known]:
        raise Refusal(f"No group has the id or name “{unknown[0]}”, so nothing was changed.")
    return {known[each] for each in ids_or_names}
