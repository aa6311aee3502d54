"""The REST routes for a person's own account, and how long their data is kept."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from rest_framework import serializers

from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.governance import retention
from conversations.governance.retention import OWN_KINDS
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Shape, one_of, optional
from ragchat.base.errors import Conflict, Refusal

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
    earlier: dict[str, int | None]
    """The longer periods that stay in force until `applies_at`. Send them again to undo."""
    applies_at: datetime | None
    would_erase: dict[str, int] = optional()
    """With a shorter period: counts by kind of what it erases once it applies"""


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
    return RetentionShape.of(
        own,
        organisation=retention.organisation_retention(),
        earlier=own.undoable,
        applies_at=own.applies_at if own.undoable else None,
    )


@api.route("PUT", "me/retention/")
def set_retention(
    user: User,
    body: RetentionForm,
    preview: Annotated[bool, "Only count what a shorter period would erase"],
    confirm: Annotated[bool, "Go ahead although a shorter period will erase something"],
) -> RetentionShape:
    """Keep your data for fewer days than the organisation does. A shorter period waits a day."""
    if not (days := body.read()):
        raise Refusal(f"Give the days for at least one of {', '.join(OWN_KINDS)}.")
    shorter = retention.shortened(user, days)
    lost = retention.count_losses(user, shorter)
    if not preview:
        if lost and not confirm:
            counts = ", ".join(f"{kind.replace('_', ' ')}: {n:,}" for kind, n in lost.items())
            raise Conflict(f"This would erase {counts}. To go ahead, send it with ?confirm=true.")
        retention.set_retention(user, user, **days)
    return get_retention(user).model_copy(update={"would_erase": lost} if shorter else {})
