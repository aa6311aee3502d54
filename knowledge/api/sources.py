"""The staff pages on which sources are set up and watched."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, F, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from knowledge.models import Document, FeedFile
from knowledge.sources import feeds
from knowledge.sources.websites import MOST_DEPTH, MOST_PAGES
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Group, Role, User
from ragchat.accounts.page_fields import Words, ids_in
from ragchat.accounts.posted_forms import CHANGED_MEANWHILE, is_stale
from ragchat.base.errors import Refusal

SCHEDULES = {15: "Every 15 minutes", 60: "Every hour", 1440: "Every day", 0: "Only when asked"}


class Secret(forms.Textarea):
    def format_value(self, value: object) -> None:
        """It is never shown again, not even beside an error."""


class ScheduleForm(forms.Form):
    every_minutes = forms.TypedChoiceField(
        label="Sync", choices=SCHEDULES.items(), coerce=int, initial=60
    )


class LimitsForm(ScheduleForm):
    pages = forms.IntegerField(label="Most pages", min_value=1, max_value=MOST_PAGES, initial=500)
    depth = forms.IntegerField(
        label="Most links from the first page", min_value=0, max_value=MOST_DEPTH, initial=5
    )


class ConfigForm(ScheduleForm):
    config = Words(
        5,
        label="rclone configuration",
        required=False,
        max_length=20_000,
        help_text="The remote’s section of rclone.conf. It is stored encrypted, and never shown.",
    )
    config.widget = Secret({"rows": 5, "autocomplete": "off", "spellcheck": "false"})


class NewForm(forms.Form):
    name = Words(max_length=100, help_text="Also that of the collection that it gets.")
    field_order = ["name", "place"]


class FolderForm(NewForm, ScheduleForm):
    place = Words(label="Folder", max_length=500, help_text="Its whole path on the server.")


class WebsiteForm(NewForm, LimitsForm):
    place = Words(
        label="Address",
        max_length=500,
        help_text="A page or a sitemap. Only what lies under its path is read.",
    )


class RemoteForm(NewForm, ConfigForm):
    place = Words(label="Folder in the remote", max_length=500, required=False)
    links = Words(
        label="Web address of that folder",
        max_length=500,
        required=False,
        help_text="If its files open at this address plus their path, citations link to them.",
    )


_NEW = {"folder": FolderForm, "website": WebsiteForm, "remote": RemoteForm}
_CHANGE = {"folder": ScheduleForm, "website": LimitsForm, "remote": ConfigForm}


@sensitive_post_parameters()
@page_for(Role.STAFF)
def listing(request: HttpRequest, user: User) -> HttpResponse:
    kind, form = request.GET.get("add", ""), None
    if kind in _NEW:
        form = _NEW[kind](request.POST or None)
        if feed := _submitted(form, lambda given: feeds.add_feed(user, kind, **given)):
            return redirect("source", feed.pk)
    context = {
        "feeds": feeds.feeds().order_by("collection__name"),
        "form": form,
        "kind": kind,
        "roots": settings.SOURCE_ROOTS,
    }
    return render(request, "knowledge/sources.html", context, status=400 if request.POST else 200)


@sensitive_post_parameters()
@page_for(Role.STAFF)
def one(request: HttpRequest, user: User, feed_id: UUID) -> HttpResponse:
    feed = get_object_or_404(feeds.feeds(), pk=feed_id)
    initial = feed.options | {"every_minutes": feed.every_minutes}
    form = (_CHANGE[feed.kind] if user.is_admin else ScheduleForm)(
        request.POST or None, initial=initial
    )
    if is_stale(request, feed.pk):
        form.add_error(None, CHANGED_MEANWHILE)
    if _submitted(form, lambda given: feeds.change_feed(feed, user, **given)):
        messages.success(request, "Saved.")
        return redirect("source", feed.pk)
    is_failed = When(document__status=Document.Status.FAILED, then=0)
    files = feed.files.select_related("document").order_by(
        Case(is_failed, When(problem__gt="", then=0), default=1), F("changed_at").desc(), "name"
    )
    context = {
        "feed": feed,
        "form": form,
        "page": Paginator(files, 100).get_page(request.GET.get("page")),
        "reading": files.filter(document__status=Document.Status.PENDING).count(),
        "leaving": files.filter(change=FeedFile.Change.LEAVING).count(),
        "has_files": files.exclude(document=None).exists(),
        "groups": Group.objects.all(),
    }
    response = render(
        request, "knowledge/source.html", context, status=400 if request.POST else 200
    )
    if feed.wanted:
        response["Refresh"] = "2"
    return response


@require_POST
@page_for(Role.STAFF)
def act(request: HttpRequest, user: User, feed_id: UUID) -> HttpResponse:
    feed, given = get_object_or_404(feeds.feeds(), pk=feed_id), request.POST
    try:
        match given.get("do"), given.get("readers"):
            case "delete", _:
                feeds.delete_feed(feed, user)
                messages.success(request, "The source was deleted. Its documents stay.")
                return redirect("sources")
            case "sync", _:
                feeds.request_sync(feed)
            case "remove", _:
                feeds.agree_to_removal(feed, user)
            case "let in", _ if given.get("file", "").isdecimal():
                feeds.let_in(feed, int(given["file"][:18]), user)
            case "review", _ if is_stale(request, feed.collection_id):
                raise Refusal(CHANGED_MEANWHILE)
            case "review", "everyone":
                feeds.choose_readers(feed, None, user)
            case "review", "groups":
                chosen = Group.objects.filter(pk__in=ids_in(given.getlist("groups")))
                feeds.choose_readers(feed, list(chosen), user)
            case _:
                raise Refusal("Choose what to do.")
    except Refusal as refusal:
        messages.error(request, refusal.detail)
    return redirect("source", feed.pk)


def _submitted(form: forms.Form, save: Callable[[dict[str, Any]], Any]) -> Any:
    try:
        return form.is_valid() and save(form.cleaned_data)
    except Refusal as refusal:
        form.add_error(None, refusal.detail)
        return None
