"""How long things are kept, and the runs that apply it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from conversations.doors.admin.site import page, paged
from conversations.governance.models import Purge
from conversations.governance.past_receipts import labelled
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
from ragchat.accounts.posted_forms import only_changed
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
        changed = only_changed(request, form.cleaned_data)
        if "dry-run" in request.POST:
            return _try_out(request, form, changed)
        shorter = shortened(None, changed)
        if shorter and request.POST.get("post") != "yes":
            return _ask_first(request, form, shorter)
        set_retention(None, caller(request), **changed)
        messages.success(request, "Saved.")
        return redirect("admin:retention")
    runs = paged(request, "runs", Purge.objects.exclude(scheduled=True, erased={}).order_by("-at"))
    context = {
        "title": "Retention",
        "form": form,
        "shown": _as_shown(request) if form.is_bound else initial,
        "current": current,
        "waiting": _changes(current.undoable, initial),
        "last_scheduled": Purge.objects.filter(scheduled=True).order_by("at").last(),
        "runs": runs,
        "rows": [(each, labelled(each.erased)) for each in runs],
    }
    return page(request, "retention", context, 400 if form.errors else 200)


def _as_shown(request: HttpRequest) -> dict[str, str]:
    """What the boxes held before anything was typed, for the pages that carry the form on."""
    return {kind: request.POST.get(f"was-{kind}", "") for kind in RetentionForm.base_fields}


def _try_out(request: HttpRequest, form: RetentionForm, changed: Periods) -> HttpResponse:
    if not changed:
        return redirect("admin:past-run", apply_retention(caller(request), dry_run=True).pk)
    saved = {kind: getattr(organisation_retention(), kind) for kind in RetentionForm.base_fields}
    context = {
        "title": "Dry run",
        "form": form,
        "shown": _as_shown(request),
        "changes": _changes({kind: saved[kind] for kind in changed}, changed),
        "counts": labelled(count_losses(None, {**saved, **changed})),
    }
    return page(request, "trial", context)


def _ask_first(request: HttpRequest, form: RetentionForm, shorter: Periods) -> HttpResponse:
    current = organisation_retention()
    context = {
        "title": "Keep these for less time?",
        "form": form,
        "shown": _as_shown(request),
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
def run(request: HttpRequest) -> HttpResponse:
    return redirect("admin:past-run", apply_retention(caller(request)).pk)


def past_run(request: HttpRequest, purge_id: int) -> HttpResponse:
    purge = get_object_or_404(Purge, pk=purge_id)
    title = "Dry run" if purge.dry_run else "Retention run"
    return page(request, "run", {"title": title, "run": purge, "counts": labelled(purge.erased)})
