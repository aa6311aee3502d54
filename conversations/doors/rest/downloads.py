"""The REST routes by which a conversation, an answer or a table is taken away."""

from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from rest_framework import serializers

from conversations.answering.running import load_answer
from conversations.history.conversations import find_conversation
from conversations.models import Conversation
from conversations.transfer.download import markdown_of
from conversations.transfer.leaving.answer import blocks_of
from conversations.transfer.leaving.mail import html_of
from conversations.transfer.leaving.plain import text_of
from conversations.transfer.leaving.tables import table_as_csv
from conversations.transfer.leaving.word import WORD_TYPE, word_file
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Shape

api = Section("Turns", "api/v1/conversations/<uuid:conversation_id>/")
_ONE = "turns/<uuid:turn_id>/"


class TableForm(Form):
    table = serializers.IntegerField(min_value=1, default=1)


class CopyShape(Shape):
    text: str
    """Without Markdown"""
    html: str
    """For mail and word processors: it needs no style sheet"""


@api.route("GET", "markdown/")
def download_conversation(
    user: User, conversation_id: UUID
) -> Annotated[HttpResponse, "text/markdown"]:
    """Download the branch that is shown."""
    conversation = find_conversation(user, conversation_id)
    return _file(markdown_of(conversation), "text/markdown; charset=utf-8", conversation, ".md")


@api.route("GET", _ONE + "copy/")
def copy_answer(user: User, conversation_id: UUID, turn_id: UUID) -> CopyShape:
    """Get an answer with its sources named, to paste elsewhere."""
    blocks = blocks_of(load_answer(find_conversation(user, conversation_id).pk, turn_id))
    return CopyShape(text=text_of(blocks), html=html_of(blocks))


@api.route("GET", _ONE + "docx/")
def download_answer(
    user: User, conversation_id: UUID, turn_id: UUID
) -> Annotated[HttpResponse, WORD_TYPE]:
    """Download an answer as a Word document, with its sources named."""
    conversation = find_conversation(user, conversation_id)
    blocks = blocks_of(load_answer(conversation.pk, turn_id))
    return _file(word_file(blocks), WORD_TYPE, conversation, ".docx")


@api.route("GET", _ONE + "csv/")
def download_table(
    user: User, conversation_id: UUID, turn_id: UUID, query: TableForm
) -> Annotated[HttpResponse, "text/csv"]:
    """Download one of an answer's tables."""
    conversation, number = find_conversation(user, conversation_id), query.read()["table"]
    answer = load_answer(conversation.pk, turn_id)
    # A note among the rows would be taken for data.
    ending = f"-table-{number}{'-out-of-date' * answer.outdated}.csv"
    return _file(table_as_csv(answer, number), "text/csv; charset=utf-8", conversation, ending)


def _file(content: str | bytes, kind: str, conversation: Conversation, ending: str) -> HttpResponse:
    name = slugify(conversation.title, allow_unicode=True)[:60] or "conversation"
    disposition = content_disposition_header(True, name + ending) or ""
    return HttpResponse(content, content_type=kind, headers={"Content-Disposition": disposition})
