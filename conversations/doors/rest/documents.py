"""What a change to a document does to people's answers. Its other routes are in `knowledge`."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from conversations.assistants.personas import left_with_nothing
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.governance.erasure.targets import OutdatedAnswers
from conversations.history.standing import would_withhold
from knowledge.api.documents import find_document
from knowledge.models import Collection, Document
from ragchat.accounts.models import Group, Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Shape

api = Section("Documents")
_ONE = "documents/<uuid:document_id>/"


class MoveForm(Form):
    collection = serializers.UUIDField()


class ReadersForm(Form):
    group = serializers.ListField(child=serializers.UUIDField(), max_length=1000, default=list)


class WithholdingShape(Shape):
    answers: int
    people: int


class DependentsShape(Shape):
    assistants: list[str]


@api.route("DELETE", _ONE, Role.STAFF)
def erase_document(user: User, document_id: UUID, preview: Preview) -> Erased:
    """Erase a document, and the answers that rest on it."""
    return erased(get_object_or_404(Document, pk=document_id), user, preview)


@api.route("DELETE", _ONE + "outdated-answers/", Role.STAFF)
def erase_outdated_answers(user: User, document_id: UUID, preview: Preview) -> Erased:
    """Erase the answers that rest on its earlier versions."""
    return erased(OutdatedAnswers(get_object_or_404(Document, pk=document_id)), user, preview)


@api.route("GET", _ONE + "withholding/", Role.STAFF)
def preview_move(user: User, document_id: UUID, query: MoveForm) -> WithholdingShape:
    """Count the answers that moving it to this collection would withhold."""
    document = find_document(user, document_id)
    target = get_object_or_404(Collection, pk=query.read()["collection"])
    moved = Document.objects.filter(pk__in=[document.pk] if target.restricted else [])
    return WithholdingShape(**would_withhold(moved, document.collection, target.groups.all()))


@api.route("GET", "collections/<uuid:collection_id>/withholding/", Role.STAFF)
def preview_restriction(collection_id: UUID, query: ReadersForm) -> WithholdingShape:
    """Count the answers that restricting a collection to these groups would withhold."""
    collection = get_object_or_404(Collection, pk=collection_id)
    groups = Group.objects.filter(pk__in=query.read()["group"])
    return WithholdingShape(**would_withhold(collection.documents.all(), collection, groups))


@api.route("GET", "collections/<uuid:collection_id>/dependents/", Role.STAFF)
def preview_collection_deletion(collection_id: UUID) -> DependentsShape:
    """Name the assistants that deleting a collection would leave with nothing to search."""
    collection = get_object_or_404(Collection, pk=collection_id)
    return DependentsShape(assistants=[each.name for each in left_with_nothing(collection.pk)])
