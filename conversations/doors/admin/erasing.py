"""Every delete in the admin, the stock ones included, is an erasure."""

from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from conversations.doors.admin.base import BaseAdmin
from conversations.doors.admin.receipts import Job, preview_then_erase
from conversations.governance.erasure.targets import AllMemory
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound, Refusal

MOST_SELECTED = 500


class ErasingAdmin(BaseAdmin):
    """Replaces Django's delete views whole: they open a transaction, and erasure has its own."""

    allows: tuple[str, ...] = ("delete",)
    actions = ["delete_selected"]
    noun: str

    def jobs_for(self, rows: list[Any]) -> list[Job]:
        raise NotImplementedError

    def find(self, request: HttpRequest, object_id: str) -> Any:
        if row := self.get_object(request, object_id):
            return row
        raise NotFound("This does not exist, or was already erased.")

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        jobs = self.jobs_for([self.find(request, object_id)])
        return preview_then_erase(request, f"Erase this {self.noun}?", jobs, self._list_address())

    @admin.action(description="Erase…")
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
        rows = selected(queryset)
        # By id, so that no more goes than was previewed.
        hidden = [("action", "delete_selected"), *((ACTION_CHECKBOX_NAME, row.pk) for row in rows)]
        jobs = self.jobs_for(rows)
        return preview_then_erase(
            request, "Erase the selection?", jobs, self._list_address(), hidden=hidden
        )

    def _list_address(self) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")


def selected(queryset: QuerySet[Any]) -> list[Any]:
    rows = list(queryset[: MOST_SELECTED + 1])
    if not rows:
        raise NotFound("What you selected was already erased.")
    if len(rows) > MOST_SELECTED:
        raise Refusal(f"Select at most {MOST_SELECTED} at a time.")
    return rows


def all_memory(request: HttpRequest, user_id: UUID) -> HttpResponse:
    owner = get_object_or_404(User, pk=user_id)
    job = Job.to_erase("All memory", owner, AllMemory(owner))
    return preview_then_erase(request, "Erase all memory?", [job], _page_of(owner))


def conversation(request: HttpRequest, user_id: UUID, conversation_id: UUID) -> HttpResponse:
    found = get_object_or_404(Conversation, owner=user_id, pk=conversation_id)
    job = Job.to_erase("A conversation", found.owner, found)
    return preview_then_erase(request, "Erase this conversation?", [job], _page_of(found.owner))


def turn(request: HttpRequest, user_id: UUID, conversation_id: UUID, turn_id: UUID) -> HttpResponse:
    found = get_object_or_404(Turn, owner=user_id, conversation=conversation_id, pk=turn_id)
    what = "A question and its answers" if found.role == Turn.Role.USER else "An answer"
    back = reverse("admin:conversation", args=[user_id, conversation_id])
    return preview_then_erase(
        request, "Erase this message?", [Job.to_erase(what, found.owner, found)], back
    )


def _page_of(owner: User) -> str:
    return reverse("admin:person", args=[owner.pk])
