"""How long things are kept, and the runs that apply it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from conversations.doors.admin.erasing import labelled
from conversations.doors.admin.site import page, paged
from conversations.governance.models import Purge
from conversations.governance.retention import (
    MAX_DAYS,
    Periods,
    apply_retention,
    count_losses,
    organisation_retention,
    set_retention,
    shortened,
)
from ragchat.accounts.authentication import caller
from ragchat.base.errors import Conflict


def _days(label: str) -> forms.IntegerField:
    widget = forms.NumberInput({"placeholder": "For ever"})
    return forms.IntegerField(
        label=label, required=False, min_value=1, max_value=MAX_DAYS, widget=widget
    )


class RetentionForm(forms.Form):
    conversations = _days("Conversations")
    temporary_conversations = _days("Temporary conversations")
    facts = _days("Remembered facts")
    traces = _days("Traces of answers")
    audit_entries = _days("Audit entries")


def retention(request: HttpRequest) -> HttpResponse:
    current = organisation_retention()
    initial = {name: getattr(current, name) for name in RetentionForm.base_fields}
    form = RetentionForm(request.POST or None, initial=initial)
    if form.is_valid():
        shorter = shortened(None, form.cleaned_data)
        if shorter and request.POST.get("post") != "yes":
            return _ask_first(request, form, shorter)
        set_retention(None, caller(request), **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("admin:retention")
    runs = paged(request, "runs", Purge.objects.exclude(scheduled=True, erased={}).order_by("-at"))
    context = {
        "title": "Retention",
        "form": form,
        "current": current,
        "waiting": _changes(current.undoable, initial),
        "last_scheduled": Purge.objects.filter(scheduled=True).order_by("at").last(),
        "runs": runs,
        "rows": [(each, labelled(each.erased)) for each in runs],
    }
    return page(request, "retention", context, 400 if form.errors else 200)


def _ask_first(request: HttpRequest, form: RetentionForm, shorter: Periods) -> HttpResponse:
    current = organisation_retention()
    context = {
        "title": "Keep these for less time?",
        "form": form,
        "changes": _changes({kind: current.in_force(kind) for kind in shorter}, shorter),
        "counts": labelled(count_losses(None, shorter)),
    }
    return page(request, "shortening", context)


def _changes(before: Periods, after: Periods) -> list[tuple[object, int | None, int | None]]:
    return [(RetentionForm.base_fields[kind].label, before[kind], after[kind]) for kind in before]


@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    if not (earlier := organisation_retention().undoable):
        raise Conflict("No shorter period is waiting. It has been undone, or is now in force.")
    set_retention(None, caller(request), **earlier)
    messages.success(request, "Undone. The earlier periods stay.")
    return redirect("admin:retention")


@require_POST
def dry_run(request: HttpRequest) -> HttpResponse:
    return redirect("admin:past-run", apply_retention(caller(request), dry_run=True).pk)


@require_POST
def run(request: HttpRequest) -> HttpResponse:
    return redirect("admin:past-run", apply_retention(caller(request)).pk)


def past_run(request: HttpRequest, purge_id: int) -> HttpResponse:
    purge = get_object_or_404(Purge, pk=purge_id)
    title = "Dry run" if purge.dry_run else "Retention run"
    return page(request, "run", {"title": title, "run": purge, "counts": labelled(purge.erased)})
