"""What people are told before they choose about memory."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.formats import date_format

from conversations.doors.admin.base import BaseAdmin
from conversations.governance.models import ConsentRecord, Wording
from conversations.governance.wording import MAX_WORDING_LENGTH, current_wording, publish_wording
from ragchat.accounts.authentication import caller
from ragchat.base.text import clean_text


class WordingForm(forms.ModelForm):  # type: ignore[type-arg]
    text = forms.CharField(
        label="Wording",
        max_length=MAX_WORDING_LENGTH,
        widget=forms.Textarea({"rows": 7, "dir": "auto"}),
        help_text="Saving publishes it, and pauses everybody’s memory until they choose again.",
    )

    def clean_text(self) -> str:
        text = clean_text(self.cleaned_data["text"]).strip()
        if not text:
            raise forms.ValidationError("Write the wording.")
        if text == current_wording().text:
            raise forms.ValidationError("This is the wording in force. Nobody need be asked again.")
        return text


class WordingAdmin(BaseAdmin):
    heading = "Consent wording"
    introduction = (
        "What people read before they turn memory on. The latest is in force, "
        "and the earlier ones stay as the record of what was agreed."
    )
    allows = ("add",)
    form = WordingForm
    fields = ["text"]
    list_display = ["version", "text", "published", "choices"]
    list_display_links = None
    sortable_by = ()
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        made = ConsentRecord.objects.filter(wording=OuterRef("pk")).values("wording")
        return Wording.objects.annotate(made=Subquery(made.annotate(n=Count("pk")).values("n")))

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"text": current_wording().text}

    def save_model(self, request: HttpRequest, obj: Wording, form: Any, change: bool) -> None:
        publish_wording(obj.text, caller(request))

    def response_add(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        messages.success(request, "Published. Everybody is asked again.")
        return redirect("admin:governance_wording_changelist")

    def version(self, wording: Wording) -> int:
        return wording.pk

    def published(self, wording: Wording) -> str:
        return date_format(wording.published_at, "j M Y")

    @admin.display(description="Choices made")
    def choices(self, wording: Any) -> int:
        return wording.made or 0
