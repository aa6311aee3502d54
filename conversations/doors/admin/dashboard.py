"""How the service is used and how it is doing. It reads counts, and nothing that anybody said."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.checks import run_checks
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from conversations.doors.admin.charts import Chart, Series, duration, percent, short, whole
from conversations.doors.admin.experiments import results_of
from conversations.doors.admin.site import page
from conversations.models import SentQuestion, Trace
from conversations.operations import backlog, checks
from conversations.operations.counting import BATCH, catch_up
from conversations.operations.failures import failed_jobs, retry_all
from conversations.operations.histograms import AGES, LATENCY, MEMORY_DAYS, STAGES
from conversations.operations.models import Experiment
from conversations.operations.periods import PERIODS, Period, Slot, slots_of
from conversations.operations.pulses import health
from knowledge.ingestion.embedder_choice import multilingual_offer
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role
from ragchat.base.errors import Refusal
from ragchat.inference.chat_errors import REASONS

_JOBS = {
    "documents": "Documents",
    "attachments": "Attached files to read",
    "imports": "Imports",
    "old_versions": "Old versions to remove",
    "rereading": "Documents to check for hidden content",
    "reembedding": "Documents to embed again",
    "memory": "Conversations to learn from or summarise",
    "speech_model": "Speech model",
    "erasures": "Erasures",
    "scanning": "Documents to check for card numbers, ids and keys",
    "sources": "Sources to sync",
    "checks": "Checks to run",
    "mail": "Email to send",
    "fact_extractions": "Messages whose facts the model could not read",
}


def dashboard(request: HttpRequest) -> HttpResponse:
    chosen = request.GET.get("period", "month")
    if chosen not in PERIODS:
        raise Refusal(f"The period must be one of: {', '.join(PERIODS)}.")
    catch_up()
    slots, total = slots_of(PERIODS[chosen]), Counter[str]()
    for slot in slots:
        total.update(slot.counts)
    failed = failed_jobs()
    experiment = Experiment.objects.filter(running=True).first()
    context = {
        "title": "Dashboard",
        "periods": PERIODS,
        "chosen": chosen,
        "problems": run_checks(tags=[checks.TAG], databases=["default"]),
        "offer": multilingual_offer(),
        "is_behind": Trace.objects.filter(counted=False)[BATCH:].exists(),
        "headlines": _headlines(total),
        "charts": _charts(PERIODS[chosen], slots, total),
        "stages": _stages(total),
        "with_staff": SentQuestion.objects.filter(handled=False).count(),
        "waiting": [(_JOBS[kind], jobs) for kind, jobs in backlog.waiting_jobs().items()],
        "failed": [(_JOBS[kind], jobs) for kind, jobs in failed.items()],
        "has_failures": any(failed.values()),
        "health": health(),
        "model_errors": [
            (reason, times)
            for kind, reason in REASONS.items()
            if (times := total[f"model_error.{kind}"])
        ],
        "test": results_of(experiment) if experiment else None,
    }
    return page(request, "dashboard", context)


@require_POST
def retry(request: HttpRequest) -> HttpResponse:
    retry_all(caller(request, Role.ADMIN))
    messages.success(request, "The jobs that failed are being tried again.")
    return redirect("admin:dashboard")


def _headlines(total: Counter[str]) -> dict[str, str]:
    return {
        "questions": whole(total["questions"]),
        "first token, median": duration(LATENCY["first_token"].quantile(total, 0.5)),
        "declined": percent(total["gaps"] + total["asked_back"], total["questions"]),
        "with an unsupported sentence": percent(
            total["unsupported"], total["unsupported"] + total["supported"]
        ),
        "thumbs up": percent(total["up"], total["up"] + total["down"]),
        "tokens": short(sum(total[f"tokens.{use}"] for use in ("prompt", "completion", "reading"))),
    }


def _stages(total: Counter[str]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "answers": answers,
            "times": [duration(LATENCY[stage].quantile(total, q)) for q in (0.5, 0.95, 0.99)],
        }
        for stage, name in STAGES.items()
        if (answers := sum(LATENCY[stage].sizes(total)))
    ]


def _charts(period: Period, slots: Sequence[Slot], total: Counter[str]) -> dict[str, Chart]:
    chart = partial(Chart, slot_name=period.slot_name, labels=[slot.label for slot in slots])
    times = partial(chart, as_lines=True, exactly=duration, roughly=duration)

    def counted(name: str, tone: str, key: str) -> Series:
        return Series(name, tone, [slot.counts[key] for slot in slots])

    def timed(name: str, tone: str, stage: str, share: float = 0.5) -> Series:
        return Series(name, tone, [LATENCY[stage].quantile(slot.counts, share) for slot in slots])

    questions, lookups = total["questions"], total["cache.hit"] + total["cache.miss"]
    return {
        "questions": chart(
            "Questions",
            f"{questions:,} in all, by how the answer ended",
            [
                counted("Complete", "main", "status.complete"),
                counted("Stopped", "quiet", "status.stopped"),
                counted("Failed", "bad", "status.failed"),
            ],
        ),
        "declines": chart(
            "Declines and gaps",
            f"Nothing was found for {total['gaps']:,}",
            [counted("Gap", "second", "gaps"), counted("Asked back", "quiet", "asked_back")],
        ),
        "support": chart(
            "Written answers",
            f"{total['unsupported']:,} had a figure or quotation that was not in their sources",
            [
                counted("Borne out", "main", "supported"),
                counted("Marked", "second", "unsupported"),
            ],
        ),
        "ratings": chart(
            "Ratings",
            f"{total['up']:,} up and {total['down']:,} down",
            [counted("Up", "main", "up"), counted("Down", "second", "down")],
        ),
        "tokens": chart(
            "Tokens",
            f"{short(total['tokens.prompt'])} in prompts, "
            f"{short(total['tokens.completion'])} in answers, "
            f"{short(total['tokens.reading'])} in reading for memory",
            [
                counted("Prompt", "main", "tokens.prompt"),
                counted("Answer", "second", "tokens.completion"),
                counted("Reading", "quiet", "tokens.reading"),
            ],
        ),
        "first_token": times(
            "Time to the first token",
            "From when the question arrived",
            [
                timed("Median", "main", "first_token"),
                timed("95th percentile", "second", "first_token", 0.95),
            ],
        ),
        "stages": times(
            "Before the answer begins",
            "The median of each stage",
            [
                timed("Search", "main", "search"),
                timed("Gate", "second", "gate"),
                timed("Quoting", "third", "quote"),
                timed("Storing", "quiet", "store"),
            ],
        ),
        "memories": chart(
            "Memories used",
            f"{total['memories']:,} in {total['with_memories']:,} "
            f"answer{pluralize(total['with_memories'])}",
            [counted("Facts and past turns", "main", "memories")],
        ),
        "ages": Chart(
            "Age of those memories",
            "Days since each was said",
            [Series("Memories", "main", MEMORY_DAYS.sizes(total))],
            "Days",
            list(AGES.values()),
        ),
        "cache": chart(
            "Recall cache",
            f"{percent(total['cache.hit'], lookups)} hits in {lookups:,} lookups",
            [counted("Hit", "main", "cache.hit"), counted("Miss", "second", "cache.miss")],
        ),
        "backlog": chart(
            "Job backlog",
            "The most that were seen waiting at once",
            [Series("Jobs", "main", [slot.most_jobs for slot in slots])],
        ),
        "failures": chart(
            "Chat model failures",
            f"Answers that were quoted or cut short instead: {total['model_errors']:,}",
            [counted("Failures", "bad", "model_errors")],
        ),
    }
