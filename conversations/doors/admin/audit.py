"""The audit log: filtering it, naming the people in it, and verifying it."""

import json
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from uuid import UUID

from channels.db import database_sync_to_async
from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from conversations.doors.admin.site import page, paged
from conversations.governance.anonymity import shown_entries, without_sent_questions
from knowledge.models import Document
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.audit.log import record, verify
from ragchat.audit.models import AuditEntry
from ragchat.audit.seals import BrokenLog
from ragchat.base.errors import Refusal
from ragchat.base.spreadsheets import UTF8_MARK, as_text, csv_of

_ENTRIES = 50
_SHORT_ID = 8
BATCH = 400
_COLUMNS = "number at action actor_id actor subject_id subject details seal"


@dataclass(frozen=True)
class Line:
    """An entry holds only ids. These name the people and documents that are still here."""

    entry: AuditEntry
    actor: str
    subject: str
    document: str

    @property
    def details(self) -> dict[str, object]:
        return without_sent_questions(self.entry.details)


class AuditFilter(forms.Form):
    action = forms.CharField(required=False, widget=forms.Select)
    person = forms.CharField(label="Username or id", required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def clean_person(self) -> tuple[UUID, UUID] | None:
        """The range of ids that it can mean, since the log shows only how an id begins."""
        if not (text := self.cleaned_data["person"]):
            return None
        if named := User.objects.filter(username__iexact=text).first():
            return named.pk, named.pk
        digits = text.replace("-", "")
        try:
            if len(digits) < _SHORT_ID:
                raise ValueError
            return UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))
        except ValueError:
            raise forms.ValidationError("Nobody has that name. Find the erased by id.") from None

    def entries(self) -> QuerySet[AuditEntry]:
        if not self.is_valid():
            return AuditEntry.objects.none()
        chosen, entries = self.cleaned_data, shown_entries()
        if chosen["action"]:
            entries = entries.filter(action=chosen["action"])
        if ids := chosen["person"]:
            entries = entries.filter(Q(actor_id__range=ids) | Q(subject_id__range=ids))
        if chosen["since"]:
            entries = entries.filter(at__date__gte=chosen["since"])
        if chosen["until"]:
            entries = entries.filter(at__date__lte=chosen["until"])
        return entries


def with_names(entries: Iterable[AuditEntry]) -> list[Line]:
    entries = list(entries)
    ids = {each for entry in entries for each in (entry.actor_id, entry.subject_id) if each}
    names: dict[UUID | None, str] = dict(
        User.objects.filter(pk__in=ids).values_list("pk", "username")
    )
    files: dict[UUID | None, str] = dict(
        Document.objects.filter(pk__in=ids).values_list("pk", "filename")
    )
    return [
        Line(e, names.get(e.actor_id, ""), names.get(e.subject_id, ""), files.get(e.subject_id, ""))
        for e in entries
    ]


def log(request: HttpRequest) -> HttpResponse:
    form = AuditFilter(request.GET)
    actions = shown_entries().order_by("action").values_list("action", flat=True).distinct()
    form.fields["action"].widget.choices = [("", "Any"), *((each, each) for each in actions)]
    entries = paged(request, "entries", form.entries().order_by("-number"), _ENTRIES)
    context = {"title": "Audit log", "form": form, "entries": entries, "lines": with_names(entries)}
    return page(request, "audit", context)


@require_POST
def check(request: HttpRequest) -> HttpResponse:
    try:
        messages.success(request, f"The log is whole. Entries checked: {verify():,}.")
    except BrokenLog as fault:
        messages.error(request, f"The log is broken. {fault}")
    return redirect("admin:audit")


def export(request: HttpRequest) -> StreamingHttpResponse:
    form = AuditFilter(request.GET)
    if not form.is_valid():
        raise Refusal(" ".join(str(error) for errors in form.errors.values() for error in errors))
    last = record("audit.exported", caller(request).pk, None)
    return StreamingHttpResponse(
        _chunks(form.entries().filter(number__lte=last).order_by("number")),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="ragchat-audit.csv"'},
    )


async def _chunks(entries: QuerySet[AuditEntry]) -> AsyncIterator[str]:
    # Async, or Django would collect it all first.
    yield UTF8_MARK + csv_of([_COLUMNS.split()])
    after = 0
    while lines := await database_sync_to_async(with_names)(
        entries.filter(number__gt=after)[:BATCH]
    ):
        yield csv_of(map(as_text, _cells(line)) for line in lines)
        after = lines[-1].entry.number


def _cells(line: Line) -> list[str]:
    entry = line.entry
    return [
        str(entry.number),
        entry.at.isoformat(timespec="microseconds"),
        entry.action,
        str(entry.actor_id or ""),
        line.actor,
        str(entry.subject_id or ""),
        line.subject or line.document,
        json.dumps(line.details, sort_keys=True),
        entry.seal,
    ]
