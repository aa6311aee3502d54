"""What people wrote with their ratings. Like all that they say, it takes a reason to read."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from conversations.doors.admin.access_reasons import ask_for_reason
from conversations.doors.admin.site import page, paged
from conversations.governance.access_reasons import What, claim_rows
from conversations.history.standing import as_read_by
from conversations.models import Rating, Turn
from ragchat.accounts.authentication import caller


def everybodys(request: HttpRequest) -> HttpResponse:
    rows = _commented().values("helpful", "rated_at", "pk", "owner__username")
    return page(request, "comments", {"title": "Comments", "rows": paged(request, "rows", rows)})


def one(request: HttpRequest, rating_id: UUID) -> HttpResponse:
    rating = get_object_or_404(_commented(), pk=rating_id)
    if not claim_rows(rating.owner_id, caller(request), What.RATING, [rating.pk]):
        return ask_for_reason(request, [rating.owner], request.path, What.RATING, [rating.pk])
    question = rating.answer.parent
    asked = [question] if question and question.role == Turn.Role.USER else []
    turns = as_read_by(caller(request).pk, [*asked, rating.answer])
    context = {"title": "Comment", "person": rating.owner, "rating": rating, "turns": turns}
    return page(request, "comment", context)


def _commented() -> QuerySet[Rating]:
    return Rating.objects.filter(has_comment=True).order_by("-rated_at")
