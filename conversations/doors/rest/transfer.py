"""The REST routes by which people take their data out, and bring it in."""

import json
from collections.abc import Mapping
from typing import IO, Annotated, Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from conversations.doors.shapes import JobShape
from conversations.memory.models import Consent
from conversations.memory.state import state_of
from conversations.models import Import
from conversations.transfer.export.streaming import export_response
from conversations.transfer.imports import plain_json
from conversations.transfer.imports.archive import MAX_MEGABYTES as MAX_EXPORT_MEGABYTES
from conversations.transfer.imports.archive import Archive, check_size
from conversations.transfer.imports.jobs import start_import
from conversations.transfer.imports.json_list import MAX_TOKENS, affordable_length
from conversations.transfer.imports.own_export import KINDS, import_archive
from conversations.transfer.imports.plain_json import IN_PARTS, MAX_MEGABYTES
from conversations.transfer.imports.uploads import check_file_count, listings_in
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import (
    Accepted,
    CleanText,
    Created,
    Form,
    OneFileForm,
    Page,
    Pager,
    Shape,
    one_of,
)
from ragchat.base.errors import Refusal, TooLarge
from ragchat.base.rates import Rate, spend

api = Section("Account")
conversations_api = Section("Conversations")
RATE = Rate(20, 3600)


class LargeJson(BaseParser):
    """Django's limit on a body is too small for years of conversations."""

    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(MAX_MEGABYTES * 2**20 + 1)
        if len(body) > MAX_MEGABYTES * 2**20:
            raise TooLarge(f"The conversations are over {MAX_MEGABYTES} MB. {IN_PARTS}")
        try:
            text = body.decode(json.detect_encoding(body), "surrogatepass")
            if affordable_length(text) < len(text):
                raise TooLarge(f"The JSON has over {MAX_TOKENS:,} parts. {IN_PARTS}")
            return json.loads(text)
        except ValueError as error:
            raise Refusal(f"This is not valid JSON: {error}") from None


@extend_schema_field({"anyOf": [{"type": "string"}, {"type": "integer"}]})
class _TextOrNumber(serializers.CharField):
    pass


class TranscriptMessageForm(Form):
    role = serializers.ChoiceField(["user", "assistant", "system"])
    content = CleanText(allow_null=True, allow_blank=True)
    id = _TextOrNumber(allow_null=True, required=False)
    name = CleanText(allow_null=True, allow_blank=True, required=False)
    created_at = serializers.DateTimeField(allow_null=True, required=False)


class TranscriptForm(Form):
    title = CleanText(allow_null=True, allow_blank=True, required=False)
    messages = TranscriptMessageForm(many=True)


# It is never read: the importer checks the body itself, and names the place of each fault.
class TranscriptsForm(Form):
    parser = LargeJson
    conversations = TranscriptForm(many=True)


class CreatedShape(Shape):
    id: UUID


class ImportedShape(Shape):
    conversations: list[CreatedShape]
    messages: int
    skipped: int


class ChatCountsShape(Shape):
    conversations: int
    turns: int


class ImportCountsShape(ChatCountsShape):
    projects: int
    facts: int


class BrokenCountsShape(Shape):
    conversations: int
    files: int


class LeftOutShape(Shape):
    pictures: int
    files: int
    """Attached or made there, where the export does not hold their text"""
    recordings: int
    widgets: int
    """Such as maps and charts"""
    citations: int
    """Whose source the export does not name"""
    reasoning: int
    tool_steps: int
    hidden: int
    """System, hidden and empty messages"""
    additions: int
    """To messages imported before, where something has since been deleted or forgotten"""
    project_files: int
    memory_files: int


class ImportReportShape(Shape):
    added: ImportCountsShape
    already_here: ImportCountsShape
    skipped: ImportCountsShape
    deleted: ImportCountsShape
    """Left out, since they were deleted here"""
    memory: Annotated[str, one_of(Consent)]


class ImportJobShape(JobShape):
    added: ChatCountsShape
    already_here: ChatCountsShape
    skipped: ChatCountsShape
    deleted: ChatCountsShape
    """Left out, since they were deleted here"""
    completed: int
    """Messages that were already here, and gained what an earlier import lacked"""
    left_out: LeftOutShape
    broken: BrokenCountsShape
    problems: list[str]


@api.route("GET", "me/export/")
def export_me(request: Request, user: User) -> Annotated[StreamingHttpResponse, "application/zip"]:
    """Download all that is held on you."""
    if request.method == "HEAD":  # it would be logged as an export
        raise MethodNotAllowed("HEAD")
    spend(RATE, "exports", user.pk)
    return export_response(user, user)


@api.route("POST", "me/import/", megabytes=MAX_EXPORT_MEGABYTES)
def import_export(
    user: User, body: OneFileForm, bring_back: Annotated[bool, "Also import what was deleted here"]
) -> tuple[ImportReportShape, Literal[200, 201]] | Accepted[ImportJobShape]:
    """Import such a download: 200 if nothing in it was new. 202 for another product's."""
    upload = body.read()["file"]
    spend(RATE, "imports", user.pk)
    check_size(upload.size)
    check_file_count(upload.file)
    if listings_in(upload.file):
        return _describe(start_import(user, upload.file, upload.size, bring_back)), 202
    archive = Archive(upload.file)
    outcome = import_archive(user, archive, bring_back)
    added, here, deleted = outcome.added, outcome.already_here, outcome.deleted
    counted = added + here + deleted
    report = ImportReportShape(
        added=ImportCountsShape(**{kind: added[kind] for kind in KINDS}),
        already_here=ImportCountsShape(**{kind: here[kind] for kind in KINDS}),
        skipped=ImportCountsShape(**{k: archive.counts[k] - counted[k] for k in KINDS}),
        deleted=ImportCountsShape(**{kind: deleted[kind] for kind in KINDS}),
        memory=state_of(user.pk).in_force,
    )
    return report, 201 if added else 200


@api.route("GET", "me/imports/")
def list_imports(user: User, pager: Pager) -> Page[ImportJobShape]:
    """List the last day's imports from other products."""
    return pager.page(user.imports.all(), "-created_at", _describe)


@api.route("GET", "me/imports/<uuid:import_id>/")
def get_import(user: User, import_id: UUID) -> ImportJobShape:
    """Read an import's progress."""
    return _describe(get_object_or_404(user.imports, pk=import_id))


@conversations_api.route("POST", "conversations/import/", megabytes=MAX_MEGABYTES)
def import_conversations(
    request: Request, user: User, body: TranscriptsForm
) -> Created[ImportedShape]:
    """Import conversations: all of them, or none."""
    done = plain_json.import_conversations(user, plain_json.listed_in(request.data))
    ids = [CreatedShape(id=pk) for pk in done.conversation_ids]
    return ImportedShape.of(done, conversations=ids), 201


def _describe(job: Import) -> ImportJobShape:
    def counts(how: str, shape: type[Shape] = ChatCountsShape) -> dict[str, int]:
        return {kind: job.counts.get(f"{how}.{kind}", 0) for kind in shape.model_fields}

    return ImportJobShape.of(
        job,
        added=counts("added"),
        already_here=counts("here"),
        skipped=counts("skipped"),
        deleted=counts("deleted"),
        completed=job.counts.get("completed", 0),
        left_out=counts("left_out", LeftOutShape),
        broken=counts("broken", BrokenCountsShape),
    )
