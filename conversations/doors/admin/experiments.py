"""The page on which an A/B test is started, read and stopped."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from conversations.answering.tuning import ARMS, USUAL, Tuning
from conversations.doors.admin.site import page, paged
from conversations.operations import experiments
from conversations.operations.counting import catch_up
from conversations.operations.experiments import FEWEST_PEOPLE, Comparison, Interval
from conversations.operations.models import Experiment
from ragchat.accounts.authentication import caller
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=100, widget=forms.TextInput({"autocomplete": "off", "dir": "auto"})
    )

    def clean_name(self) -> str:
        if name := clean_line(self.cleaned_data["name"]):
            return name
        raise forms.ValidationError("Give it a name in words.")


class TuningForm(forms.Form):
    history_in_search = forms.BooleanField(label="Search with the conversation", required=False)
    past_turns = forms.BooleanField(label="Recall past turns", required=False)
    rewriting = forms.BooleanField(
        label="Rewrite follow-ups, for a model without tools", required=False
    )
    sources = forms.IntegerField(label="Most sources for a small model", min_value=1, max_value=20)
    window_tokens = forms.IntegerField(
        label="Tokens of recent turns in a prompt", min_value=0, max_value=1_000_000
    )


def tests(request: HttpRequest) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = NameForm(posted)
    arms = {arm: TuningForm(posted, prefix=arm, initial=asdict(USUAL)) for arm in ARMS}
    if all(each.is_valid() for each in (form, *arms.values())):
        tunings = {arm: Tuning(**each.cleaned_data) for arm, each in arms.items()}
        try:
            experiments.start_experiment(caller(request), form.cleaned_data["name"], tunings)
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            messages.success(request, "The test has started.")
            return redirect("admin:experiments")
    catch_up()
    listed = paged(request, "tests", Experiment.objects.order_by("-started_at"), 5)
    context = {
        "title": "A/B test",
        "form": form,
        "arms": arms,
        "is_running": Experiment.objects.filter(running=True).exists(),
        "can_rewrite": bool(settings.REWRITE_SECONDS),
        "listed": listed,
        "tests": [results_of(each) for each in listed],
    }
    return page(request, "experiments", context, 200 if posted is None else 400)


@require_POST
def stop(request: HttpRequest) -> HttpResponse:
    try:
        experiment_id = UUID(request.POST.get("test", ""))
    except ValueError:
        raise Refusal("Say which test to stop.") from None
    experiments.stop_experiment(caller(request), experiment_id)
    messages.success(request, "The test has stopped. Everybody has the usual settings again.")
    return redirect("admin:experiments")


def results_of(experiment: Experiment) -> dict[str, Any]:
    """For templates/admin/parts/test.html."""
    a, b = (asdict(Tuning(**experiment.tunings[arm])) for arm in ARMS)
    return {
        "experiment": experiment,
        "changes": [
            (field.label, _setting(a[name]), _setting(b[name]))
            for name, field in TuningForm.base_fields.items()
            if a[name] != b[name]
        ],
        "measures": [
            _measure("Thumbs up", "rating", experiments.compare_ratings(experiment)),
            _measure("Declined", "answer", experiments.compare_declines(experiment)),
        ],
    }


def _setting(value: int) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else f"{value:,}"


def _measure(title: str, unit: str, comparison: Comparison) -> dict[str, Any]:
    arms = [(arm, _in_percent(arm.share) if arm.share else None) for arm in comparison.arms]
    return {"title": title, "unit": unit, "arms": arms, "verdict": _verdict(comparison)}


def _in_percent(interval: Interval) -> Interval:
    return Interval(interval.estimate * 100, interval.low * 100, interval.high * 100)


def _verdict(comparison: Comparison) -> str:
    if comparison.difference is None:
        return f"Too early to compare: it takes {FEWEST_PEOPLE} people in each arm."
    points = _in_percent(comparison.difference)
    finding = f"Higher in {comparison.higher}." if comparison.higher else "No clear difference."
    spread = f"{points.estimate:+.1f} points ({points.low:+.1f} to {points.high:+.1f})"
    return f"{finding} B against A: {spread.replace('-', '−')}."
