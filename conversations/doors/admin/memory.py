"""The memory review list: everybody's facts, each readable once a reason is given for it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.formats import date_format

from conversations.doors.admin.access_reasons import ask_for_reason
from conversations.doors.admin.base import NamedFilter
from conversations.doors.admin.erasing import ErasingAdmin, Job, selected
from conversations.doors.admin.people import link_to
from conversations.governance.access_reasons import What, claim_rows
from conversations.governance.erasure.targets import Memories
from conversations.memory.facts.timeline import all_facts
from conversations.memory.models import Fact
from conversations.memory.state import state_of
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User


class KindFilter(NamedFilter):
    title = parameter_name = "kind"
    conditions = {
        "proposed": ("Awaiting approval", Q(approved=False)),
        "sensitive": ("Sensitive", Q(sensitive=True)),
        "pinned": ("Pinned", Q(pinned=True)),
        "typed": ("Typed by hand", Q(by_hand=True)),
    }


class MemoryAdmin(ErasingAdmin):
    heading = "Memory review"
    introduction = "What ragchat remembers about people, and where each fact came from."
    noun = "fact"
    list_display = ["fact", "person", "learned"]
    list_display_links = None
    list_filter = [KindFilter]
    search_fields = ["owner__username"]
    search_help_text = "Search by username"
    ordering = ["-created_at"]
    actions = ["show", "delete_selected"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Fact]:
        return Fact.objects.select_related("owner").defer("text", "topic", "value", "vector")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request, extra_context)
        # An action's own page has no list, and so is no reading.
        if listed := getattr(response, "context_data", {}).get("cl"):
            _reveal(listed.result_list, caller(request))
        return response

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> Any:
        return redirect("admin:person", self.find(request, object_id).owner_id)

    def jobs_for(self, rows: list[Fact]) -> list[Job]:
        return [
            Job.to_erase("Remembered facts", owner, Memories(owner, tuple(f.pk for f in facts)))
            for owner, facts in _by_owner(rows).items()
        ]

    @admin.action(description="Show, giving a reason…")
    def show(self, request: HttpRequest, queryset: QuerySet[Fact]) -> HttpResponse:
        facts = selected(queryset)
        ids = [fact.pk for fact in facts]
        return ask_for_reason(request, _by_owner(facts), request.get_full_path(), What.FACTS, ids)

    def fact(self, row: Any) -> str:
        return render_to_string("admin/parts/fact.html", {"row": row, "known": row.known})

    @admin.display(ordering="owner__username")
    def person(self, row: Fact) -> str:
        return link_to(row.owner)

    @admin.display(ordering="created_at")
    def learned(self, row: Fact) -> str:
        return date_format(row.created_at, "j M Y")


def _by_owner(rows: Iterable[Any]) -> dict[User, list[Any]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.owner].append(row)
    return dict(grouped)


def _reveal(rows: Iterable[Fact], reader: User) -> None:
    for owner, facts in _by_owner(rows).items():
        known: dict[UUID, object] = {}
        if opened := claim_rows(owner.pk, reader, What.FACTS, [row.pk for row in facts]):
            known = {f.row.pk: f for f in all_facts(state_of(owner.pk)) if f.row.pk in opened}
        for row in facts:
            row.known = known.get(row.pk)
