import math
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from conversations.doors.admin.charts import Chart, Series
from conversations.models import Trace
from conversations.operations.counting import count_answers, totals, uncounted
from conversations.operations.histograms import LATENCY
from conversations.operations.periods import PERIODS, slots_of
from tests.browser.chat_page import QUESTION, hold_reply
from tests.scripted_model import USAGE, error_reply
from tests.support.in_process import finish_answers
from tests.support.jobs import sweep
from tests.support.remembering import ask_anew, consent, imported, unqueued

PAGE = "/admin/dashboard/"


def counted():
    while count_answers():
        pass
    return totals()


def in_tables(office, period="day"):
    """Each column of each chart's table, added up."""
    sums = Counter()
    page = office.get(PAGE, {"period": period}).text
    for title, table in re.findall(r'aria-label="([^"]+)">\s*<table>(.*?)</table>', page, re.S):
        names = re.findall(r'<th scope="col">(.*?)</th>', table)[1:]
        for row in re.findall(r'<th scope="row">.*?</tr>', table):
            for name, cell in zip(names, re.findall("<td>(.*?)</td>", row), strict=True):
                if re.fullmatch(r"[\d,]+", cell):
                    sums[title, name] += int(cell.replace(",", ""))
    return sums


def old_traces(user, count, age):
    answers = unqueued(user, *["Asked", "Answered"] * count).turns.filter(role="assistant")
    made = timezone.now() - age
    Trace.objects.bulk_create(Trace(answer=each, owner=user, created_at=made) for each in answers)


def test_the_charts_show_what_happened(office, asker, model, shop):
    counted()
    before, conversation = in_tables(office), asker.start()
    answer = asker.ask(conversation, QUESTION)
    asker.rate(conversation, answer["id"], helpful=True)
    ask_anew(asker, "What is the capital of Peru?")
    model.script(error_reply(401))
    ask_anew(asker, QUESTION)
    added = in_tables(office) - before
    assert added["Questions", "Complete"] == 3
    assert added["Declines and gaps", "Gap"] == added["Ratings", "Up"] == 1
    assert added["Chat model failures", "Failures"] == 1
    assert added["Tokens", "Prompt"] == USAGE["prompt_tokens"]
    assert added["Tokens", "Answer"] == USAGE["completion_tokens"]
    assert "did not accept this site" in office.get(PAGE).text


def test_memories_are_counted_with_their_age_and_the_cache(member):
    said = (timezone.now() - timedelta(days=40)).isoformat()
    imported(consent(member), "The spare key is under the blue flowerpot.", at=said)
    before = counted()
    used = [ask_anew(member, "Where is the spare key?")["memories"] for _ in range(2)]
    added = counted() - before
    assert added["memories"] == sum(map(len, used)) and added["with_memories"] == 2
    assert added["memory_days.90"] >= 2
    assert (added["cache.miss"], added["cache.hit"]) == (1, 1)


def test_an_answer_is_counted_when_it_ends_with_its_time_to_the_first_token(asker, model, shop):
    before, conversation = counted(), asker.start()
    release = hold_reply(model, ["Five", " days."], 1)
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        answer = socket.until("delta")[-1]["turn"]
        assert counted() == before
        assert not release.wait(0.3)
        release.set()
        socket.until("done")
    finish_answers()
    sweep()
    assert not uncounted().exists()
    times = Trace.objects.get(pk=answer).figures["milliseconds"]
    assert times["search"] < times["first_token"] < times["total"] - 300
    assert (totals() - before)["ms.first_token.sum"] == round(times["first_token"])


def test_counters_at_once_count_each_answer_once(make_user):
    def count(_):
        try:
            counted()
        finally:
            connection.close()

    before = counted()
    old_traces(make_user(), 30, timedelta())
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(4)))
    assert (counted() - before)["questions"] == 30


def test_a_period_holds_its_own_days_and_outlives_their_traces(make_user):
    def questions():
        counted()
        return Counter(
            {name: sum(s.counts["questions"] for s in slots_of(p)) for name, p in PERIODS.items()}
        )

    before, user = questions(), make_user()
    for age in (timedelta(hours=2), timedelta(days=3), timedelta(days=20), timedelta(days=200)):
        old_traces(user, 1, age)
    counted()
    Trace.objects.filter(owner=user).delete()
    assert questions() - before == {"day": 1, "week": 2, "month": 3, "quarter": 3, "year": 4}


def test_no_period_reads_a_trace_that_has_been_counted(office):
    counted()
    for period in PERIODS:
        with CaptureQueriesContext(connection) as queries:
            assert office.get(PAGE, {"period": period}).status_code == 200
        on_traces = [each["sql"] for each in queries if "conversations_trace" in each["sql"]]
        assert on_traces and all('NOT "conversations_trace"."counted"' in sql for sql in on_traces)
    assert "must be one of" in office.get(PAGE, {"period": "\0"}).text


def test_a_failed_document_is_shown(office, staff):
    assert staff.add("broken.pdf", b"%PDF-1.7 and no more")["status"] == "failed"
    assert re.search(r"(?s)Failed jobs.*?<dt>Documents</dt><dd>1<", office.get(PAGE).text)


@given(st.lists(st.floats(1, 600_000), min_size=1), st.sampled_from([0.5, 0.95, 0.99]))
def test_a_percentile_is_within_a_bucket_of_the_true_one(times, share):
    counts = Counter()
    for each in times:
        LATENCY["total"].add(counts, each)
    true = sorted(times)[math.ceil(share * len(times)) - 1]
    assert true / 1.7 - 1 <= LATENCY["total"].quantile(counts, share) <= true * 1.7


@given(st.lists(st.tuples(st.integers(0, 10**12), st.integers(0, 10**12)), min_size=1))
def test_stacked_bars_stay_inside_the_plot_and_keep_their_proportions(pairs):
    series = [Series("", "", values) for values in zip(*pairs, strict=True)]
    bars = Chart("", "", series, "", [""] * len(pairs)).bars
    values = [value for pair in pairs for value in pair if value]
    for bar, value in zip(bars, values, strict=True):
        assert bar.y > -1e-9 and 0 <= bar.x < bar.x + bar.width <= 100
        assert bar.height / value == pytest.approx(bars[0].height / values[0])
