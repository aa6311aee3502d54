import signal
import threading
from pathlib import Path

import psycopg
import pytest
from django.core.cache import cache
from django.db import connection

from conversations.evaluation.store import with_database
from conversations.models import Turn
from tests.evaluation.suites import CORPUS, POLICY, evaluate, write_suite
from tests.scripted_model import Reply
from tests.support.processes import Process, run_ragchat
from tests.support.services import wait_until
from tests.support.traces import new_marker, tables_holding, watching_redis


@pytest.fixture
def temporary(tmp_path, store):
    """A folder for temporary files. Nothing may be left there, or on the database server."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    yield str(folder)
    assert not list(folder.iterdir())
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT datname FROM pg_database WHERE datname ~ 'evaluation'")
            assert not cursor.fetchall()


@pytest.mark.slow
@pytest.mark.both_profiles
def test_the_real_store_is_untouched(tmp_path, temporary, shop, pytestconfig):
    marker, turns = new_marker(), Turn.objects.count()
    suite = write_suite(tmp_path, corpus=[*CORPUS, {"id": "x", "text": marker}, {"id": "blank"}])
    settings = {"TMPDIR": temporary, "RAGCHAT_RATE_LIMIT": "1/min"}
    if services := pytestconfig.services:  # apart from the one that the other tests' servers use
        settings["REDIS_URL"] = services.redis_url.removesuffix("0") + "9"
    with watching_redis() as commands:
        report = evaluate(suite, **settings)
        cache.get("for-the-watcher-to-see")
    assert report["outcomes"] == {"answered": 2, "declined": 1}
    assert report["not_indexed"] == {"blank": "Its text is empty."}
    assert not tables_holding(marker) and Turn.objects.count() == turns
    assert not [command for command in commands if "[9 " in command]


@pytest.mark.slow
def test_two_settings_are_compared_and_judged(tmp_path, model):
    def reply(request):
        asked = request["messages"][-1]["content"]
        if request["model"] != "judge":
            return Reply(["Ask in a store. [1]"])
        if "<sources>" in asked:
            sources, _, answer = asked.partition("<answer>\n")
            claim = answer.partition(" [1]")[0].rpartition("\n")[2].strip("*")
            return Reply(["Yes." if claim in sources else "No."])
        return Reply(["Hard to say" if "refunds take?" in asked else "yes"])

    model.default = reply
    report = evaluate(
        write_suite(tmp_path).name,
        *("--compare", f"OPENAI_BASE_URL={model.url}", "--compare", "OPENAI_MODEL=writer"),
        cwd=tmp_path,
        RAGCHAT_DATA_DIR="",
        RAGCHAT_JUDGE_BASE_URL=model.url,
        RAGCHAT_JUDGE_MODEL="judge",
    )
    other = report["compared"]
    assert [run["cases"][0]["mode"] for run in (report, other)] == ["quoted", "model"]
    for name in ("faithfulness", "contains"):
        figures = (report, other, other["difference"])
        assert [each["overall"][name]["value"] for each in figures] == [1, 0, -1]
    assert report["overall"]["relevancy"] == {"value": 1, "low": 1, "high": 1, "count": 1}
    assert report["unusable_verdicts"] == {"unclear": 1}
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.both_profiles)]
)
@pytest.mark.slow
def test_an_interrupted_run_leaves_nothing(tmp_path, temporary, model, ending):
    model.default = Reply(hold=threading.Event())
    suite = write_suite(tmp_path, [POLICY])
    with Process("evaluate", suite, TMPDIR=temporary, OPENAI_BASE_URL=model.url) as running:
        wait_until(lambda: model.requests, 120)
        assert list(Path(temporary).iterdir())
        running.process.send_signal(ending)
        assert running.process.wait(30) == 130
    model.wait_for(disconnects=1)
    assert "Traceback" not in running.output


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("RAGCHAT_DATA_DIR=data", "cannot differ"),
        ("RAGCHAT_EMBEDER=x", "no setting named RAGCHAT_EMBEDER"),
        ("embedder", "give NAME=VALUE"),
        ("RAGCHAT_PROMPT_TOKENS=many", "RAGCHAT_PROMPT_TOKENS must be a number"),
    ],
)
@pytest.mark.slow
def test_a_bad_setting_is_refused_before_any_work(tmp_path, temporary, setting, complaint):
    ran = run_ragchat("evaluate", write_suite(tmp_path), "--compare", setting, TMPDIR=temporary)
    assert ran.returncode and complaint in ran.stderr and "Indexing" not in ran.stderr


@pytest.mark.slow
@pytest.mark.server_profile
def test_a_role_that_may_not_make_a_database_is_told(tmp_path, pytestconfig):
    url = pytestconfig.services.database_url
    with psycopg.connect(url) as server:
        server.execute("CREATE ROLE modest LOGIN")
    url = url.replace("ragchat@", "modest@")
    ran = run_ragchat("evaluate", write_suite(tmp_path), DATABASE_URL=url)
    assert ran.returncode == 1 and "CREATEDB" in ran.stderr and "Traceback" not in ran.stderr


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgres://me:pw@db/real?sslmode=require", "postgres://me:pw@db/new?sslmode=require"),
        ("postgres://db?dbname=real", "postgres://db/new?"),
        ("postgres:////run/postgresql/real", "postgres:////run/postgresql/new?"),
    ],
)
def test_no_form_of_address_leads_back_to_the_real_database(url, expected):
    assert with_database(url, "new") == expected
