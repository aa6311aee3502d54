"""Sets a person's groups and role from what the sign-on provider says of them.

A claim that is missing counts as empty, since providers leave it out when the last group goes.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import transaction

from ragchat.accounts.groups import set_groups
from ragchat.accounts.models import Group, Role, User
from ragchat.accounts.users import change_access, lock_access
from ragchat.audit.log import record
from ragchat.base.errors import Conflict

Claims = Mapping[str, Any]

OVERAGE = (
    "You are in more groups than your sign-in provider will list, so they give you no access "
    "here. Tell an admin."
)


def follow_claims(user: User, claims: Claims) -> None:
    if not _mapped():
        return
    with transaction.atomic():
        user = lock_access(user)
        if settings.OIDC_ROLES_CLAIM:
            _follow_role(user, _values(claims, settings.OIDC_ROLES_CLAIM))
        if settings.OIDC_GROUPS_CLAIM:
            values = _values(claims, settings.OIDC_GROUPS_CLAIM)
            names = {str(settings.OIDC_GROUP_NAMES.get(value, value)) for value in values}
            set_groups(user, [each.pk for each in Group.objects.all() if each.name in names], None)
        if has_overage(claims):
            record("user.claims_incomplete", None, user.pk)


def lacks_mapped_claim(claims: Claims) -> bool:
    return any(_find(claims, path) is None for path in _mapped())


def has_overage(claims: Claims) -> bool:
    """Past 200 groups, Microsoft Entra sends where to ask for them instead of the list."""
    elsewhere = _values(claims, "_claim_names") | ({"groups"} if claims.get("hasgroups") else set())
    return any(path in elsewhere and _find(claims, path) is None for path in _mapped())


def _mapped() -> list[str]:
    return [path for path in (settings.OIDC_GROUPS_CLAIM, settings.OIDC_ROLES_CLAIM) if path]


def _follow_role(user: User, values: set[str]) -> None:
    """A role that no value gives is set by hand, and is not taken away."""
    giving = {Role.ADMIN: settings.OIDC_ADMINS, Role.STAFF: settings.OIDC_STAFF}
    held = (r for r, names in giving.items() if (values & set(names) if names else r == user.role))
    role = next(held, Role.MEMBER)
    if role != user.role:
        try:
            change_access(user, role, user.is_active, None)
        except Conflict:
            record("user.kept_as_last_admin", None, user.pk)


def _values(claims: Claims, path: str) -> set[str]:
    """A claim is one value, a list of them, or an object whose keys they are."""
    found = _find(claims, path)
    values = found if isinstance(found, list | dict) else [found]
    return {value for value in values if isinstance(value, str)}


def _find(claims: Claims, path: str) -> object:
    """A dot leads into an object, unless it is part of a name, as in a claim named by a URL."""
    if path in claims:
        return claims[path]
    for name, inner in claims.items():
        leads_in = isinstance(inner, dict) and path.startswith(f"{name}.")
        if leads_in and (found := _find(inner, path.removeprefix(f"{name}."))) is not None:
            return found
    return None
