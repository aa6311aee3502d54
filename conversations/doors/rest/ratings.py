"""The REST route for ratings."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.doors.rest.erasure import erasure_response
from conversations.doors.shapes import describe_rating
from conversations.history.conversations import find_conversation
from conversations.operations.ratings import MAX_COMMENT_LENGTH, find_rating, rate
from ragchat.accounts.authentication import caller
from ragchat.base.api import CleanText, read


class RatingForm(serializers.Serializer[Any]):
    helpful = serializers.BooleanField()
    comment = CleanText(max_length=MAX_COMMENT_LENGTH, allow_blank=True, required=False)


class RatingView(APIView):
    def put(self, request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
        user = caller(request)
        find_conversation(user, conversation_id)
        rating = rate(user, conversation_id, turn_id, **read(RatingForm, request.data))
        return Response(describe_rating(rating))

    def delete(self, request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
        return erasure_response(request, find_rating(caller(request), conversation_id, turn_id))
