"""Who was given a document, and which documents name somebody."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse

from conversations.doors.admin.site import page, paged
from conversations.governance.erasure.targets import Kind
from conversations.governance.inquiries import documents_naming, who_was_given
from conversations.governance.models import Inquiry
from knowledge.library.documents import documents_of
from knowledge.library.sightings import KEPT_DAYS
from knowledge.models import Document, Sighting
from ragchat.accounts.authentication import caller
from ragchat.accounts.page_fields import Words
from ragchat.audit.models import AuditEntry
from ragchat.base.text import clean_line

_LISTED = 20


class WhoForm(forms.Form):
    reason = Words(
        max_length=500,
        help_text="Everyone listed sees your name, the time and this reason on their privacy page.",
    )


class NameForm(forms.Form):
    name = Words(max_length=200, help_text="Of anybody, with an account or not. It is not kept.")
    reason = Words(max_length=500, help_text="Other admins see it, so leave the name out.")


def leaks(request: HttpRequest) -> HttpResponse:
    """A name is posted, so that it is in no address and no log."""
    admin, form, mentions = caller(request), NameForm(request.POST or None), None
    if form.is_valid():
        mentions = documents_naming(admin=admin, **form.cleaned_data)
    name = clean_line(request.GET.get("file", ""))
    deleted = AuditEntry.objects.filter(
        action=Kind.DOCUMENT, subject_id__in=Sighting.objects.values("document_id")
    )
    inquiries = Inquiry.objects.select_related("owner").order_by("-at")
    context = {
        "title": "Leaks",
        "form": form,
        "mentions": mentions,
        "file": name,
        "documents": documents_of(admin, name=name)
        .select_related("collection")
        .order_by("-held", "-updated_at")[:_LISTED],
        "deleted": deleted.order_by("-number")[:_LISTED],
        "inquiries": paged(request, "inquiries", inquiries),
    }
    return page(request, "leaks", context, 400 if form.errors else 200)


def sightings(request: HttpRequest, document_id: UUID) -> HttpResponse:
    form, found = WhoForm(request.POST or None), None
    if form.is_valid():
        found = who_was_given(document_id, caller(request), form.cleaned_data["reason"])
    context = {
        "title": "Who was given it",
        "document": Document.objects.filter(pk=document_id).first(),
        "document_id": document_id,
        "form": form,
        "sightings": found,
        "kept_days": KEPT_DAYS,
    }
    return page(request, "sightings", context, 400 if form.errors else 200)
