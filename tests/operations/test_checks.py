"""No check sends anything: an address is judged as text."""

import pytest
from django.core.checks import run_checks
from django.test import override_settings
from django.utils import timezone

from conversations.assistants.models import ModelProvider
from conversations.memory.models import MemoryJob
from conversations.models import Conversation
from conversations.operations.models import ModelConnection, Transcriber
from conversations.operations.periods import PERIODS, slots_of
from ragchat.inference.chat_config import ChatConfig
from tests.support.jobs import sweep
from tests.support.processes import run_ragchat


def hints(databases=None):
    return {each.id: each.hint for each in run_checks(tags=["ragchat"], databases=databases)}


@pytest.mark.parametrize(
    ("changes", "found", "fix"),
    [
        ({"METRICS_TOKEN": "short"}, "E001", "openssl rand"),
        ({"DEBUG": True}, "W001", "Unset RAGCHAT_DEBUG"),
        ({"CHAT": ChatConfig("http://model.invalid/v1")}, "W002", "https:// in OPENAI_BASE_URL"),
        ({"EMBEDDER_BASE_URL": "http://model.invalid"}, "W002", "RAGCHAT_EMBEDDER_BASE_URL"),
        ({"CHAT_OPTIONS": ChatConfig("", model="named")}, "W004", "Set OPENAI_BASE_URL"),
    ],
)
def test_a_check_names_the_fix(changes, found, fix):
    assert f"ragchat.{found}" not in hints()
    with override_settings(**changes):
        assert fix in hints()[f"ragchat.{found}"]


@pytest.mark.parametrize("url", ["http://127.0.0.1:1/v1", "http://ollama/v1", "https://a.invalid"])
def test_a_model_nearby_or_behind_tls_is_fine(url):
    with override_settings(CHAT=ChatConfig(url)):
        assert "ragchat.W002" not in hints()


@pytest.mark.parametrize(
    ("table", "fields", "page"),
    [
        (ModelConnection, {}, "Chat model"),
        (ModelProvider, {"name": "Far"}, "Providers, for Far"),
        (Transcriber, {"state": "ready"}, "Dictation"),
    ],
)
def test_every_stored_address_and_key_is_checked(store, table, fields, page):
    stored = table.objects.create(base_url="https://model.invalid/v1", **fields)
    assert not {"ragchat.W002", "ragchat.W009"} & hints(["default"]).keys()
    stored.base_url, stored.wrapped_key = "http://model.invalid/v1", b"damaged"
    stored.save()
    found = hints(["default"])
    assert page in found["ragchat.W002"] and page in found["ragchat.W009"]


def test_a_key_file_that_anybody_can_read_and_a_full_disk(tmp_path, monkeypatch):
    (key := tmp_path / "master.key").touch(0o600)
    with override_settings(DATA_DIR=tmp_path):
        assert "ragchat.W007" not in hints()
        key.chmod(0o644)
        assert f"chmod 600 {key}" in hints()["ragchat.W007"]
        monkeypatch.setattr("conversations.operations.checks._LITTLE_ROOM", 10**18)
        assert "RAGCHAT_DATA_DIR" in hints()["ragchat.W006"]


@pytest.mark.both_profiles
def test_a_pool_that_is_too_small_for_a_worker(pytestconfig):
    with override_settings(WORKER_THREADS=21):
        assert ("ragchat.W005" in hints()) == bool(pytestconfig.services)


def test_work_that_no_worker_takes_is_on_the_dashboard(office, make_user, pass_time):
    conversation = Conversation.objects.create(owner=make_user())
    MemoryJob.objects.create(conversation=conversation, requested_at=timezone.now())
    pass_time(minutes=20)
    assert "has waited 20 minutes for a worker" in office.get("/admin/dashboard/").text
    assert slots_of(PERIODS["day"])[-1].most_jobs >= 1
    sweep()
    assert "for a worker" not in office.get("/admin/dashboard/").text


@pytest.mark.slow
def test_the_command_reports_them(store):
    wrong = {"RAGCHAT_METRICS_TOKEN": "short", "RAGCHAT_RATE_LIMT": "off", "RAGCHAT_PORT": "80"}
    result = run_ragchat("check", "--database", "default", **wrong)
    assert result.returncode == 1 and "ragchat.E001" in result.stderr
    assert "Rename it to RAGCHAT_RATE_LIMIT" in result.stderr
    assert "RAGCHAT_PORT" not in result.stderr
