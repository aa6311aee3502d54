"""Prometheus metrics. They are read from the database, so every process gives the whole store's."""

from collections import Counter
from collections.abc import Iterator, Mapping
from hmac import compare_digest
from itertools import accumulate
from math import inf

from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from conversations.models import Rating, Turn
from conversations.operations import backlog
from conversations.operations.counting import catch_up, totals
from conversations.operations.failures import failed_jobs
from conversations.operations.histograms import LATENCY, MEMORY_DAYS, Histogram
from conversations.operations.pulses import health

_ENDINGS = (Turn.Status.COMPLETE, Turn.Status.STOPPED, Turn.Status.FAILED)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    is_right = compare_digest(token.encode(errors="replace"), settings.METRICS_TOKEN.encode())
    if scheme.lower() != "bearer" or not is_right:
        detail = "Send Authorization: Bearer TOKEN, with the value of RAGCHAT_METRICS_TOKEN."
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    catch_up()
    return HttpResponse(generate_latest(_Store()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Store:
    def collect(self) -> Iterator[Metric]:
        yield from _since_the_start(totals())
        yield from _now()


def _since_the_start(counts: Counter[str]) -> Iterator[Metric]:
    def under(prefix: str, *expected: str) -> dict[str, int]:
        seen = (name.removeprefix(f"{prefix}.") for name in counts if name.startswith(f"{prefix}."))
        return {name: counts[f"{prefix}.{name}"] for name in [*expected, *seen]}

    declines = {"gap": counts["gaps"], "asked_back": counts["asked_back"]}
    for name, meaning, label, values in (
        ("answers", "Answers that have ended", "status", under("status", *_ENDINGS)),
        ("declines", "Questions that were declined", "kind", declines),
        ("model_errors", "Answers for which the chat model failed", "kind", under("model_error")),
        ("tokens", "Tokens used for answers", "kind", under("tokens", "prompt", "completion")),
        ("memory_cache", "Uses of the recall cache", "result", under("cache", "hit", "miss")),
    ):
        yield _filled(CounterMetricFamily(f"ragchat_{name}", meaning, labels=[label]), values)

    stages = HistogramMetricFamily("ragchat_stage_seconds", "Time in a stage", labels=["stage"])
    for stage, histogram in LATENCY.items():
        stages.add_metric(
            [stage], _buckets(histogram, counts, 1000), histogram.total(counts) / 1000
        )
    yield stages
    ages = HistogramMetricFamily("ragchat_memory_age_days", "Memories used in answers, by age")
    ages.add_metric([], _buckets(MEMORY_DAYS, counts, 1), MEMORY_DAYS.total(counts))
    yield ages


def _now() -> Iterator[Metric]:
    thumbs = dict(Rating.objects.values_list("helpful").annotate(Count("helpful")))
    ratings = {"up": thumbs.get(True, 0), "down": thumbs.get(False, 0)}
    for name, meaning, label, values in (
        ("ratings", "Ratings that are stored", "thumb", ratings),
        ("jobs_waiting", "Background work that is due or running", "kind", backlog.waiting_jobs()),
        (
            "jobs_failed",
            "Background work that failed, until put right",
            "kind",
            failed_jobs(),
        ),
    ):
        yield _filled(GaugeMetricFamily(f"ragchat_{name}", meaning, labels=[label]), values)
    found = health()
    workers = {"running": found.workers, "silent": len(found.silent_workers)}
    yield _filled(GaugeMetricFamily("ragchat_workers", "Workers", labels=["state"]), workers)
    yield GaugeMetricFamily("ragchat_jobs_stuck", "Jobs that make no headway", found.stuck_jobs)
    is_up = bool(found.workers) and not found.is_schedule_dead
    yield GaugeMetricFamily("ragchat_schedule_up", "Whether scheduled jobs run", int(is_up))
    wait = backlog.longest_wait().total_seconds()
    yield GaugeMetricFamily("ragchat_job_wait_seconds", "The longest wait for a worker", wait)
    streaming = Turn.objects.filter(status=Turn.Status.STREAMING).count()
    yield GaugeMetricFamily("ragchat_answers_streaming", "Answers being written", streaming)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Mapping[str, int]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family


def _buckets(histogram: Histogram, counts: Counter[str], unit: int) -> list[tuple[str, float]]:
    pairs = zip(histogram.bounds, accumulate(histogram.sizes(counts)), strict=True)
    return [("+Inf" if bound == inf else str(bound / unit), count) for bound, count in pairs]
