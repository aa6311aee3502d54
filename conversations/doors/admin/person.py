"""One person's page, their conversations, their export, and a legal hold on them."""

from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from conversations.doors.admin.access_reasons import ReasonForm, ask_for_reason
from conversations.doors.admin.erasing import Job, preview_then_erase
from conversations.doors.admin.site import page, paged
from conversations.governance.access_reasons import What, claim_reading, claim_rows
from conversations.governance.holds import lift_hold, place_hold
from conversations.governance.models import Hold
from conversations.history.standing import Standing, as_read_by, from_json, standing_of
from conversations.history.tree import branch_ids
from conversations.memory.facts.timeline import all_facts
from conversations.memory.models import Summary
from conversations.memory.state import state_of
from conversations.models import Conversation, Turn
from conversations.transfer.export.streaming import export_response
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User

TURNS_A_PAGE = 100


def person(request: HttpRequest, user_id: UUID) -> HttpResponse:
    owner, admin = get_object_or_404(User, pk=user_id), caller(request)
    state = state_of(owner.pk)
    context: dict[str, Any] = {
        "title": owner.username,
        "person": owner,
        "people": [owner],
        "memory": state,
        "hold": Hold.objects.filter(owner=owner).first(),
        "counts": {
            "conversation": owner.conversations.count(),
            "message": owner.turns.count(),
            "remembered fact": owner.facts.count(),
        },
        "consents": paged(request, "consents", owner.consents.order_by("-at", "-pk")),
        "looks": paged(request, "looks", owner.looks.select_related("admin").order_by("-at")),
    }
    parts = [What.CONVERSATIONS, What.MEMORY]
    is_open = claim_reading(owner.pk, admin, What.CONTENT)
    hidden = [each for each in parts if not (is_open or claim_reading(owner.pk, admin, each))]
    if What.CONVERSATIONS not in hidden:
        conversations = owner.conversations.annotate(size=Count("turns")).order_by("-updated_at")
        context["conversations"] = paged(request, "conversations", conversations)
    if What.MEMORY not in hidden:
        context["facts"] = paged(request, "facts", all_facts(state))
    context |= {
        "hidden": [What.CONTENT, *parts] if hidden == parts else hidden,
        "may_export": bool(request.GET.get("export")),
        "form": ReasonForm(),
        "then": request.path,
    }
    return page(request, "person", context)


def conversation(request: HttpRequest, user_id: UUID, conversation_id: UUID) -> HttpResponse:
    found = get_object_or_404(Conversation, owner=user_id, pk=conversation_id)
    if not claim_rows(user_id, caller(request), What.CONVERSATION, [found.pk]):
        here = request.get_full_path()
        return ask_for_reason(request, [found.owner], here, What.CONVERSATION, [found.pk])
    # Release 0.1.0 left the answers of a deleted document in place.
    admin, summary = caller(request), Summary.objects.filter(conversation=found).first()
    if summary and standing_of(admin.pk, from_json(summary.grounds)) == Standing.WITHHELD:
        summary = None
    turns = paged(request, "turns", found.turns.order_by("number"), TURNS_A_PAGE)
    turns.object_list = as_read_by(admin.pk, list(turns))
    context = {
        "title": "Conversation",  # a browser's history keeps a page's title
        "person": found.owner,
        "conversation": found,
        "summary": summary,
        "turns": turns,
        "on_branch": set(branch_ids(found.head_id)),
    }
    return page(request, "conversation", context)


def turn(request: HttpRequest, user_id: UUID, conversation_id: UUID, turn_id: UUID) -> HttpResponse:
    """Leads to the page of the conversation that holds it."""
    turns = Turn.objects.filter(owner=user_id, conversation=conversation_id)
    before = turns.filter(number__lt=get_object_or_404(turns, pk=turn_id).number).count()
    address = reverse("admin:conversation", args=[user_id, conversation_id])
    return redirect(f"{address}?turns={before // TURNS_A_PAGE + 1}#turn-{turn_id}")


@require_POST
def export(request: HttpRequest, user_id: UUID) -> HttpResponseBase:
    owner, admin = get_object_or_404(User, pk=user_id), caller(request)
    if not claim_reading(owner.pk, admin, What.EXPORT):
        back = reverse("admin:person", args=[owner.pk], query={"export": "ready"})
        return ask_for_reason(request, [owner], back, What.EXPORT)
    return export_response(owner, admin)


@require_POST
def hold(request: HttpRequest, user_id: UUID) -> HttpResponse:
    place_hold(get_object_or_404(User, pk=user_id), caller(request))
    messages.success(request, "The hold is in place.")
    return redirect("admin:person", user_id)


def end_hold(request: HttpRequest, user_id: UUID) -> HttpResponse:
    owner = get_object_or_404(User, pk=user_id)
    if Hold.objects.filter(owner=owner, erase_account=True).exists():
        what = "The account, deleted under the hold"
        back = reverse("admin:accounts_user_changelist")
    else:
        what = "What was deleted under the hold"
        back = reverse("admin:person", args=[user_id])
    job = Job(what, owner, partial(lift_hold, owner))
    return preview_then_erase(request, "Lift the hold?", [job], back, "Lift the hold")
