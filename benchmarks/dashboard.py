"""Times the dashboard and /metrics on a real server whose store holds a year of made-up traces.

    python -m benchmarks.dashboard [--profile server] [--traces 1000000] [--to-count 20000]

Only `--to-count` of them go through counting, evenly spread; the rest are stored as counted,
without figures.
"""

import json
import random
import statistics
import time
import uuid
from dataclasses import asdict, replace
from datetime import timedelta

from benchmarks.store import opened_store, options
from tests.support.browsing import signed_in
from tests.support.fixtures import PASSWORD
from tests.support.processes import Server

PEOPLE = 1000
TOKEN = "0123456789abcdef"


def main():
    parser = options(__doc__)
    parser.add_argument("--traces", type=int, default=1_000_000)
    parser.add_argument("--to-count", type=int, default=20_000)
    arguments = parser.parse_args()
    with opened_store(arguments.profile, RAGCHAT_METRICS_TOKEN=TOKEN):
        from conversations.operations.counting import count_answers, totals
        from ragchat.accounts.users import add_user, new_user

        add_traces(arguments.traces, arguments.to_count)
        started = time.perf_counter()
        while count_answers():
            pass
        rate = totals()["questions"] / (time.perf_counter() - started)
        print(f"Counted {rate:,.0f} answers a second")
        admin = add_user(new_user("admin", PASSWORD), "admin")
        with Server() as server:
            browser = signed_in(server, admin)
            for period in ("day", "month", "year"):
                report(browser, f"/admin/dashboard/?period={period}")
            report(browser, "/metrics", Authorization=f"Bearer {TOKEN}")


def report(browser, address, **headers):
    times = [browser.get(address, headers=headers).raise_for_status().elapsed for _ in range(7)]
    print(f"{address}: median {statistics.median(t.total_seconds() for t in times) * 1000:.0f} ms")


def add_traces(count, to_count, people=PEOPLE):
    """A tenth are rated, and all are in one A/B test."""
    from django.db import connection, transaction
    from django.utils import timezone

    from conversations.answering.tuning import USUAL
    from conversations.models import Rating, Trace, Turn
    from conversations.operations.models import Experiment
    from ragchat.accounts.models import User

    chance, now = random.Random(0), timezone.now()
    tunings = {"A": asdict(USUAL), "B": asdict(replace(USUAL, sources=3))}
    experiment = Experiment.objects.create(name="Fewer sources", tunings=tunings)
    users = User.objects.bulk_create(User(username=f"person{n}") for n in range(people))
    conversations = [_conversation_of(user) for user in users]
    moment = connection.ops.adapt_datetimefield_value
    turns = _Rows(Turn, "id conversation_id owner_id number declined created_at")
    turns.constant(role="assistant", status="complete", mode="model", content=b"")
    turns.constant(forgotten="[]", doubts="[]")
    traces = _Rows(Trace, "answer_id owner_id figures created_at counted").constant(query=b"")
    ratings = _Rows(Rating, "id answer_id owner_id helpful arm rated_at")
    ratings.constant(comment=b"", has_comment=False, experiment_id=experiment.pk.hex)
    with transaction.atomic():
        for number in range(count):
            person, pk = chance.randrange(people), uuid.UUID(int=number + 1).hex
            owner, arm = users[person].pk.hex, "AB"[person % 2]
            at = moment(now - timedelta(days=360) * (1 - number / count) ** 2)
            is_counted = number % (count // to_count) > 0
            figures = "{}" if is_counted else _figures(chance, str(experiment.pk), arm)
            turns.add(pk, conversations[person].pk.hex, owner, number, chance.random() < 0.1, at)
            traces.add(pk, owner, figures, at, is_counted)
            if chance.random() < 0.1:
                ratings.add(pk, pk, owner, chance.random() < 0.8, arm, at)
        for rows in (turns, traces, ratings):
            rows.flush()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _conversation_of(user):
    from ragchat.accounts.encryption import create_key

    create_key(user)
    return user.conversations.create()


def _figures(chance, experiment, arm):
    medians = {"store": 4, "search": 25, "gate": 12, "first_token": 400, "model": 2500}
    passage = {"passage": 1, "document": experiment, "score": 1.5, "meaning": 0.5, "coverage": 0.5}
    figures = {
        "milliseconds": {k: v * chance.lognormvariate(0, 0.5) for k, v in medians.items()},
        "passages": [passage] * 20,
        "prompt_tokens": chance.randrange(500, 3000),
        "completion_tokens": chance.randrange(30, 400),
        "memory_days": [int(chance.expovariate(1 / 60)) for _ in range(chance.randrange(4))],
        "memory_cache_hit": chance.random() < 0.9,
        "experiment": experiment,
        "arm": arm,
    }
    return json.dumps(figures | ({"model_error": "busy"} if chance.random() < 0.01 else {}))


class _Rows:
    """Past the ORM, which would take many minutes."""

    def __init__(self, model, columns):
        self.table, self.columns = model._meta.db_table, columns.split()
        others = [field for field in model._meta.fields if field.column not in self.columns]
        self.constants, self.rows = {field.column: field.get_default() for field in others}, []

    def constant(self, **values):
        self.constants |= values
        return self

    def add(self, *row):
        self.rows.append((*row, *self.constants.values()))
        if len(self.rows) == 10_000:
            self.flush()

    def flush(self):
        from django.db import connection

        columns = [f'"{name}"' for name in (*self.columns, *self.constants)]
        into = f"{self.table} ({', '.join(columns)})"
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                    for row in self.rows:
                        copy.write_row(row)
            else:
                places = ", ".join(["%s"] * len(columns))
                cursor.executemany(f"INSERT INTO {into} VALUES ({places})", self.rows)
        self.rows.clear()


if __name__ == "__main__":
    main()
