"""The REST routes for a person's own account, and how long their data is kept."""

from typing import Annotated, Any
from uuid import UUID

from rest_framework import serializers

from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.governance import retention
from conversations.governance.retention import OWN_KINDS
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Shape, one_of
from ragchat.base.errors import Refusal

api = Section("Account")


class RetentionForm(Form):
    def get_fields(self) -> dict[str, Any]:
        return {
            kind: serializers.IntegerField(allow_null=True, required=False) for kind in OWN_KINDS
        }


class MeShape(Shape):
    id: UUID
    username: str
    role: Annotated[str, one_of(Role)]


class PeriodsShape(Shape):
    conversations: int | None
    temporary_conversations: int | None
    facts: int | None
    traces: int | None


class RetentionShape(PeriodsShape):
    """In days. Null follows the organisation."""

    organisation: PeriodsShape


@api.route("GET", "me/")
def get_me(user: User) -> MeShape:
    """Find whose token this is."""
    return MeShape.of(user)


@api.route("DELETE", "me/")
def erase_me(user: User, preview: Preview) -> Erased:
    """Erase your account, and all that it holds."""
    return erased(user, user, preview)


@api.route("GET", "me/retention/")
def get_retention(user: User) -> RetentionShape:
    """Read how long your data is kept."""
    own = retention.own_retention(user)
    return RetentionShape.of(own, organisation=retention.organisation_retention())


@api.route("PUT", "me/retention/")
def set_retention(user: User, body: RetentionForm) -> RetentionShape:
    """Keep your data for fewer days than the organisation does."""
    if not (days := body.read()):
        raise Refusal(f"Give the days for at least one of {', '.join(OWN_KINDS)}.")
    retention.set_retention(user, user, **days)
    return get_retention(user)
