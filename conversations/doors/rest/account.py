"""The REST routes for a person's own account: who they are, their consent and their retention."""

from typing import Annotated, Any
from uuid import UUID

from rest_framework import serializers

from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.governance import consent, retention
from conversations.governance.retention import OWN_KINDS
from conversations.governance.wording import current_wording
from conversations.memory.models import Consent
from conversations.memory.state import state_of
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import Accepted, Form, Shape, one_of
from ragchat.base.errors import Refusal

api = Section("Account")


class RetentionForm(Form):
    def get_fields(self) -> dict[str, Any]:
        return {
            kind: serializers.IntegerField(allow_null=True, required=False) for kind in OWN_KINDS
        }


class ConsentForm(Form):
    memory = serializers.ChoiceField(
        Consent.values, error_messages={"invalid_choice": "Choose off, paused, review or on."}
    )
    wording = serializers.IntegerField(default=None)


class MeShape(Shape):
    id: UUID
    username: str
    role: Annotated[str, one_of(Role)]


class WordingShape(Shape):
    id: int
    text: str


class ConsentShape(Shape):
    memory: Annotated[str, one_of(Consent)]
    chosen: bool
    earlier_conversations: int
    """How many have not been learned from"""
    wording: WordingShape


class LearningShape(Shape):
    conversations: int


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


@api.route("GET", "me/consent/")
def get_consent(user: User) -> ConsentShape:
    """Read your choice about memory."""
    state = state_of(user.pk)
    return ConsentShape(
        memory=state.consent,
        chosen=state.chosen_at is not None,
        earlier_conversations=consent.count_unlearned_conversations(state),
        wording=WordingShape.of(current_wording()),
    )


@api.route("PUT", "me/consent/")
def set_consent(user: User, body: ConsentForm) -> ConsentShape:
    """Choose whether to be remembered. Turning it off erases all memory."""
    form = body.read()
    consent.set_consent(user, form["memory"], form["wording"])
    return get_consent(user)


@api.route("POST", "me/learn/")
def learn_from_earlier(user: User) -> Accepted[LearningShape]:
    """Learn from the conversations held while memory was off."""
    return LearningShape(conversations=consent.learn_from_earlier(user)), 202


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
