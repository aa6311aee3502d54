"""The REST routes for coverage gaps."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.doors.rest.erasure import erasure_response
from conversations.operations import gaps
from conversations.operations.gaps import LENGTHS, count_gaps
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role
from ragchat.base.api import list_response, query_flag, read


class CountsForm(serializers.Serializer[Any]):
    by = serializers.ChoiceField(list(LENGTHS), default="week")


class MarkForm(serializers.Serializer[Any]):
    handled = serializers.BooleanField()


class SendView(APIView):
    def post(self, request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
        gaps.send_question(caller(request), conversation_id, turn_id)
        return Response({"sent_to_team": True})

    def delete(self, request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
        sent = gaps.find_sent(caller(request), conversation_id, turn_id)
        return erasure_response(request, sent)


@api_view(["GET"])
def counts(request: Request) -> Response:
    caller(request, Role.STAFF)
    periods = count_gaps(read(CountsForm, request.query_params.dict())["by"])
    return Response({"results": [asdict(period) for period in periods], "next": None})


@api_view(["GET"])
def questions(request: Request) -> Response:
    caller(request, Role.STAFF)
    sent = gaps.sent_questions().filter(handled=query_flag(request, "handled"))
    # A cursor spells out the field that it is ordered by, so that must not be the time.
    return list_response(request, sent, "id", gaps.describe_sent)


@api_view(["PATCH"])
def mark(request: Request, sent_id: UUID) -> Response:
    user = caller(request, Role.STAFF)
    sent = get_object_or_404(gaps.sent_questions(), pk=sent_id)
    gaps.mark_handled(sent, read(MarkForm, request.data)["handled"], user)
    return Response(gaps.describe_sent(sent))
