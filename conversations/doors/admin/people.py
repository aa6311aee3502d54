"""The list of people. It shows no content."""

from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html

from conversations.doors.admin.base import NamedFilter
from conversations.doors.admin.erasing import ErasingAdmin, Job
from conversations.governance.models import Hold
from conversations.memory.models import Consent, MemoryState
from ragchat.accounts.models import User


class StandingFilter(NamedFilter):
    title = parameter_name = "standing"
    conditions = {
        "held": ("Legal hold", Q(hold__isnull=False)),
        "inactive": ("Cannot sign in", Q(is_active=False)),
    }


def link_to(person: User) -> str:
    address = reverse("admin:person", args=[person.pk])
    return format_html('<a href="{}"><bdi>{}</bdi></a>', address, person.username)


class PeopleAdmin(ErasingAdmin):
    heading = "People’s data"
    introduction = "Open a person to review, export, hold or erase what is stored about them."
    noun = "account"
    list_display = ["name", "role", "memory", "standing", "joined"]
    list_display_links = None
    list_filter = ["role", StandingFilter]
    search_fields = ["username"]
    search_help_text = "Search by username"
    ordering = ["username"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return User.objects.annotate(
            consent=Subquery(MemoryState.objects.filter(pk=OuterRef("pk")).values("consent")),
            is_held=Exists(Hold.objects.filter(pk=OuterRef("pk"))),
        )

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> Any:
        return redirect("admin:person", self.find(request, object_id).pk)

    def jobs_for(self, rows: list[User]) -> list[Job]:
        return [Job.to_erase("The account and all its data", person, person) for person in rows]

    @admin.display(ordering="username")
    def name(self, person: User) -> str:
        return link_to(person)

    def memory(self, person: Any) -> str:
        return Consent(person.consent or Consent.OFF).label

    def standing(self, person: Any) -> str:
        if person.is_held:
            return format_html('<span class="badge warning">{}</span>', "Legal hold")
        return "Active" if person.is_active else "Cannot sign in"

    @admin.display(ordering="created_at")
    def joined(self, person: User) -> str:
        return date_format(person.created_at, "j M Y")
