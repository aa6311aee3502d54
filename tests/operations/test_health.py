import os
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from conversations.memory.models import MemoryJob
from conversations.models import Attachment
from conversations.operations import pulses
from conversations.operations.models import Pulse
from ragchat import startup
from ragchat.base import jobs
from tests.attachments.test_attachments import held_by_a_worker
from tests.support.browsing import visitor
from tests.support.clients import expect
from tests.support.jobs import drain, sweep
from tests.support.remembering import consent, texts


@pytest.fixture
def monitor(member):
    def look():
        reply = visitor(member.server).get("/healthz/deep")
        assert expect(visitor(member.server).get("/healthz")) == {"status": "ok"}
        assert reply.status_code == (503 if "detail" in reply.json() else 200)
        return reply.json().get("detail", "")

    return look


def test_a_missing_worker_a_dead_schedule_and_a_silent_worker_are_told_apart(
    monitor, office, pass_time, monkeypatch, settings
):
    assert "No worker" in monitor()
    pulses.note_worker(since := timezone.now())
    assert not monitor()
    pass_time(minutes=1)
    pulses.note_worker(since)
    assert "Scheduled jobs" in monitor()
    settings.METRICS_TOKEN = "x" * 32
    bearer = {"authorization": f"Bearer {settings.METRICS_TOKEN}"}
    assert "ragchat_schedule_up 0" in office.get("/metrics", headers=bearer).text
    sweep()
    assert not monitor()

    Pulse.objects.create(name="lathe:7", since=since, at=since + timedelta(seconds=1))
    pulses.note_worker(since)
    assert "stopped responding" in monitor() and "lathe" not in monitor()
    assert "Not responding: lathe:7" in office.get("/admin/dashboard/").text
    assert 'ragchat_workers{state="silent"} 1' in office.get("/metrics", headers=bearer).text
    monkeypatch.setattr(os, "getpid", lambda: 8)
    pulses.note_worker(timezone.now())
    assert not monitor()


def test_a_job_that_keeps_its_lease_and_does_nothing_is_stuck(member, monitor, monkeypatch):
    held_by_a_worker(member.user, member.start()).update(lease_until=None)
    with jobs.claim_next(Attachment.pending()).renewing():
        assert not jobs.stuck_jobs()
        monkeypatch.setattr(jobs, "STUCK_SECONDS", -1)
        pulses.note_worker(timezone.now())
        assert "stuck" in monitor()
    assert not jobs.stuck_jobs()


@pytest.fixture
def given_up(member):
    """A conversation whose worker was killed at each attempt."""
    consent(member).ask(member.start(), "I live in Leeds.")
    MemoryJob.objects.update(attempts=jobs.MAX_ATTEMPTS, lease_until=None)
    drain()
    assert not texts(member)


def test_jobs_that_failed_are_shown_and_an_admin_retries_them(
    member, given_up, make_client, office
):
    file = held_by_a_worker(member.user, member.start(), attempts=jobs.MAX_ATTEMPTS)
    file.update(lease_until=None)
    drain()
    status = expect((admin := make_client("admin")).get("status/"))
    assert status["failed_jobs"].items() >= {"memory": 1, "attachments": 1}.items()
    assert not status["pending_jobs"] and "Retry failed" in office.get("/admin/dashboard/").text
    assert office.post("/admin/dashboard/retry/").status_code == 302
    drain()
    assert not any(expect(admin.get("status/"))["failed_jobs"].values())
    assert texts(member) and (file.get().status, file.get().error) == ("ready", "")


def test_memory_work_that_failed_is_tried_again_by_itself(member, given_up, pass_time):
    pass_time(minutes=61)
    sweep()
    assert texts(member) and not MemoryJob.objects.exists()


def test_probes_may_come_by_any_name_and_pages_may_not(member):
    client, by_address = visitor(member.server), {"Host": "10.1.2.3:8000"}
    found = [client.get(path, headers=by_address) for path in ("/healthz", "/metrics", "/sign-in/")]
    assert [each.status_code for each in found] == [200, 404, 400]


def test_an_old_pgvector_is_refused():
    startup.check_pgvector("0.10.0")
    with pytest.raises(ImproperlyConfigured, match=r"pgvector 0\.7\.4"):
        startup.check_pgvector("0.7.4")
