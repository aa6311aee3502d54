"""Placing and lifting a legal hold."""

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from conversations.doors.admin.receipts import Job, preview_then_erase
from conversations.governance.holds import lift_hold, place_hold
from conversations.governance.models import Hold
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User


@require_POST
def place(request: HttpRequest, user_id: UUID) -> HttpResponse:
    place_hold(get_object_or_404(User, pk=user_id), caller(request))
    messages.success(request, "The hold is in place.")
    return redirect("admin:person", user_id)


def lift(request: HttpRequest, user_id: UUID) -> HttpResponse:
    owner = get_object_or_404(User, pk=user_id)
    if Hold.objects.filter(owner=owner, erase_account=True).exists():
        what = "The account, deleted under the hold"
        back = reverse("admin:accounts_user_changelist")
    else:
        what = "What was deleted under the hold"
        back = reverse("admin:person", args=[user_id])
    job = Job(what, owner, partial(lift_hold, owner))
    return preview_then_erase(request, "Lift the hold?", [job], back, "Lift the hold")
