"""What people wrote with their ratings. Like all that they say, it takes a reason to read."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from conversations.doors.admin.access_reasons import ask_for_reason
from conversations.doors.admin.site import page, paged
from conversations.governance.access_reasons import claim_reading
from conversations.models import Rating
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User


def everybodys(request: HttpRequest) -> HttpResponse:
    rows = _commented().values("helpful", "rated_at", "owner", "owner__username")
    return page(request, "comments", {"title": "Comments", "rows": paged(request, "rows", rows)})


def one_persons(request: HttpRequest, user_id: UUID) -> HttpResponse:
    owner = get_object_or_404(User, pk=user_id)
    if not claim_reading(owner.pk, caller(request), "comments"):
        return ask_for_reason(request, [owner], request.get_full_path())
    own = _commented().filter(owner=owner)
    rows = own.values("helpful", "rated_at", "comment", "answer", "answer__conversation")
    context = {"title": "Comments", "person": owner, "rows": paged(request, "rows", rows)}
    return page(request, "comments", context)


def _commented() -> QuerySet[Rating]:
    return Rating.objects.filter(has_comment=True).order_by("-rated_at")
