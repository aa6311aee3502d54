"""Every delete in the admin, the stock ones too, is an erasure: a preview, then a receipt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from conversations.doors.admin.base import BaseAdmin
from conversations.doors.admin.site import page
from conversations.governance.access_reasons import What, claim_reading
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.receipts import Receipt
from conversations.governance.erasure.targets import AllMemory, Target
from conversations.governance.past_receipts import labelled
from conversations.models import Conversation, Turn
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.accounts.posted_forms import lasts_at
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import NotFound, Refusal

MOST_SELECTED = 500


@dataclass(frozen=True)
class Job:
    what: str  # in the product's words, never the person's
    owner: User
    run: Callable[..., Receipt]  # takes the admin, and `preview`

    @staticmethod
    def to_erase(what: str, owner: User, target: Target) -> "Job":
        return Job(what, owner, partial(erase, target))


@dataclass
class Outcome:
    job: Job
    owner_id: UUID
    receipt: Receipt | None = None
    refusal: Refusal | None = None
    counts: list[tuple[str, int]] = field(default_factory=list)
    entry: AuditEntry | None = None
    shows_sentences: bool = False


def preview_then_erase(
    request: HttpRequest,
    title: str,
    jobs: Sequence[Job],
    back: str,
    button: str = "Erase for good",
    hidden: Sequence[tuple[str, object]] = (),
) -> HttpResponse:
    """The preview's form comes back to the same address with `hidden`, and gets the receipt."""
    preview = request.POST.get("post") != "yes"  # as Django's own confirmation sends it
    outcomes = [_run(job, caller(request), preview) for job in jobs]
    refusals = [outcome.refusal for outcome in outcomes if outcome.refusal]
    all_refused = len(refusals) == len(outcomes)
    context = {"outcomes": outcomes, "back": back}
    if preview or all_refused:
        context |= {"title": title, "button": "" if all_refused else button, "hidden": hidden}
        status = refusals[0].status if refusals and all_refused and not preview else 200
        return page(request, "preview", context, status)
    numbers = [outcome.entry.number for outcome in outcomes if outcome.entry]
    query = {"to": numbers[-1]} if numbers[1:] else None
    lasts_at(request, reverse("admin:receipt", args=numbers[:1], query=query) if numbers else back)
    return page(request, "receipt", context | {"title": "Receipt", "at": timezone.now()})


def _run(job: Job, admin: User, preview: bool) -> Outcome:
    outcome = Outcome(job, job.owner.pk)
    try:
        outcome.receipt = receipt = job.run(admin, preview=preview)
    except Refusal as refusal:
        outcome.refusal = refusal
        return outcome
    outcome.counts = labelled(receipt.erased)
    if receipt.audit_entry:
        outcome.entry = AuditEntry.objects.filter(number=receipt.audit_entry).first()
    if preview and receipt.redactions:
        outcome.shows_sentences = claim_reading(job.owner.pk, admin, What.CONVERSATIONS)
    return outcome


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
