"""The REST routes for verified answers. One is deleted as its document is."""

from typing import Annotated, Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from knowledge.library import verified
from knowledge.library.verified import verified_answers, verify
from knowledge.models import Collection, Document
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Moment, Page, Pager, Shape, one_of
from ragchat.base.errors import Conflict

api = Section("Documents")
_ONE = "verified-answers/<uuid:verified_id>/"
_AN_ID: dict[str, Any] = {
    "pk_field": serializers.UUIDField(),
    "allow_null": True,
    "required": False,
}


class VerifyForm(Form):
    question = CleanText(max_length=verified.MAX_QUESTION_LENGTH)
    answer = CleanText(max_length=verified.MAX_ANSWER_LENGTH)
    based_on = serializers.PrimaryKeyRelatedField(queryset=verified.possible_bases(), **_AN_ID)
    collection = serializers.PrimaryKeyRelatedField(queryset=Collection.objects.all(), **_AN_ID)


class VerifyAgainForm(VerifyForm):
    question = CleanText(max_length=verified.MAX_QUESTION_LENGTH, required=False)
    answer = CleanText(max_length=verified.MAX_ANSWER_LENGTH, required=False)


class VerifiedShape(Shape):
    id: UUID
    """Also its document's"""
    question: str
    answer: str
    collection: UUID
    based_on: UUID | None
    verified_at: Moment
    status: Annotated[str, one_of(Document.Status)]
    held: bool
    lapsed: bool
    """Whether its document has changed, expired or gone. It then does not answer."""


@api.route("GET", "verified-answers/", Role.STAFF)
def list_verified_answers(
    lapsed: Annotated[bool, "Only those that wait to be verified again"], pager: Pager
) -> Page[VerifiedShape]:
    """List the verified answers."""
    found = verified_answers().lapsed() if lapsed else verified_answers()
    return pager.page(found, "-verified_at", _describe)


@api.route("POST", "verified-answers/", Role.STAFF)
def verify_answer(user: User, body: VerifyForm) -> Created[VerifiedShape]:
    """Write a verified answer."""
    form = body.read()
    place = form.get("collection") and form["collection"].pk
    pk = verify(form["question"], form["answer"], user, form.get("based_on"), place)
    return get_verified_answer(pk), 201


@api.route("GET", _ONE, Role.STAFF)
def get_verified_answer(verified_id: UUID) -> VerifiedShape:
    """Read a verified answer."""
    return _describe(get_object_or_404(verified_answers(), pk=verified_id))


@api.route("PATCH", _ONE, Role.STAFF)
def verify_again(user: User, verified_id: UUID, body: VerifyAgainForm) -> VerifiedShape:
    """Verify it again, with any changes."""
    old, given = get_object_or_404(verified_answers(), pk=verified_id), body.read()
    if old.has_lost_its_basis and "based_on" not in given:
        raise Conflict("Its document was deleted. Give another as based_on, or null for none.")
    form = {name: getattr(old, name) for name in ("question", "answer", "based_on")} | given
    place = form.get("collection") and form["collection"].pk
    verify(form["question"], form["answer"], user, form["based_on"], place, old)
    return get_verified_answer(verified_id)


def _describe(row: Any) -> VerifiedShape:
    document = row.document
    return VerifiedShape.of(
        row,
        id=row.pk,
        collection=document.collection_id,
        based_on=row.based_on_id,
        status=document.status,
        held=document.held,
    )
