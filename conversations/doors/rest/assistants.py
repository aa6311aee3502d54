"""The REST routes that list assistants, and approve a tool's call."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.answering.tools.steps import decide
from conversations.assistants.models import Assistant
from conversations.history.conversations import find_conversation
from knowledge.models import Document
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.base.api import read

MOST_STARTERS = 6


class DecisionForm(serializers.Serializer[Any]):
    step = serializers.IntegerField(min_value=1, max_value=1000)
    approve = serializers.BooleanField()


def list_assistants(user: User) -> list[dict[str, Any]]:
    return [
        {
            "id": str(each.pk),
            "name": each.name,
            "model": each.slug,
            "description": each.description,
            "default": each.is_default,
            "general_knowledge": each.general_knowledge,
            "starters": each.starters.splitlines() or _starters_from_titles(user, each),
        }
        for each in sorted(Assistant.objects.all(), key=lambda each: not each.is_default)
    ]


def _starters_from_titles(user: User, assistant: Assistant) -> list[str]:
    documents = Document.objects.visible_to(user).filter(
        editions__live=True, editions__title__gt=""
    )
    if assistant.is_narrowed:
        documents = documents.filter(collection__in=assistant.collections.all())
    titles = documents.order_by("-created_at").values_list("editions__title", flat=True)[:12]
    return [f"Tell me about “{title}”" for title in dict.fromkeys(titles) if len(title) < 80][:4]


@api_view(["GET"])
def assistants(request: Request) -> Response:
    return Response({"results": list_assistants(caller(request)), "next": None})


@api_view(["POST"])
def decide_step(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    conversation = find_conversation(caller(request), conversation_id)
    form = read(DecisionForm, request.data)
    decide(conversation, turn_id, form["step"], form["approve"])
    return Response(status=204)
