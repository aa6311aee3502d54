"""The product's modules are imported inside the fixtures, since Django is set up after this."""

import io
import logging
import math
import secrets
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from celery import current_app
from channels.layers import get_channel_layer
from django.core.cache import cache
from django.core.files import File
from django.db import connection

from tests.scripted_model import MODEL_NAME, ScriptedModel
from tests.support import in_process, jobs, local_models
from tests.support import shop as shop_texts
from tests.support.clients import Client
from tests.support.in_process import App
from tests.support.processes import Process, Server
from tests.support.provider import Provider
from tests.support.proxy import Proxy
from tests.support.services import wait_until
from tests.support.template import Template

PASSWORD = "a long enough password"


@pytest.fixture(scope="session", autouse=True)
def cached_local_models():
    with pytest.MonkeyPatch.context() as patch:
        local_models.cache_results(patch)
        yield


@pytest.fixture(scope="session")
def template(django_db_blocker, tmp_path_factory):
    from ragchat import startup

    with django_db_blocker.unblock():
        startup.open_store()
        startup.load_search()
        current_app.loader.import_default_modules()
        return Template(tmp_path_factory.mktemp("template") / "data")


@pytest.fixture
def store(request, template, shared_processes, django_db_blocker, settings, log):
    """A new store. Commits are real, since other threads and processes must see them."""
    from conversations.operations import live
    from ragchat.inference.configured import ENGLISH, use_chosen

    if "real_servers" not in request.fixturenames:
        shared_processes.stop()  # or they would take this test's jobs
        cache.clear()
        get_channel_layer()._looked_at = -math.inf  # or it would report that Redis was emptied
        # The real hasher is slow on purpose, so it only checks what a command has hashed.
        quick = "django.contrib.auth.hashers.MD5PasswordHasher"
        settings.PASSWORD_HASHERS = [quick, *settings.PASSWORD_HASHERS]
    with django_db_blocker.unblock():
        template.restore()
        live.refresh()
        use_chosen(ENGLISH)
        yield
        in_process.shut_down()
        jobs.forget()
        connection.close()  # a failed test may have left a transaction open


@pytest.fixture
def log():
    """Copies this process's log to a file, where an App's `output` reads it."""
    root, handler = logging.getLogger(), logging.FileHandler(in_process.log_file(), "w")
    handler.setFormatter(root.handlers[0].formatter)
    root.addHandler(handler)
    yield handler
    root.removeHandler(handler)
    handler.close()


@pytest.fixture
def pass_time():
    """Moves this process's clock on, as in `pass_time(days=31)`. It keeps ticking."""
    with time_machine.travel(datetime.now(UTC)) as clock:
        yield lambda **period: clock.shift(timedelta(**period))


class SharedProcesses:
    """Real processes on the tests' store, each started when first needed and then kept."""

    def __init__(self, services):
        self._services, self._running, self._kept = services, ExitStack(), {}

    def keep(self, name, make):
        if name not in self._kept:
            self._kept[name] = self._running.enter_context(make())
        return self._kept[name]

    def server(self, name, **settings):
        if self._services:
            self.keep("worker", lambda: Process("worker", "--beat"))
        # One address signs in for many tests, and its count outlasts each.
        return self.keep(name, lambda: Server(**{"RAGCHAT_RATE_LIMIT": "off"} | settings))

    def stop(self):
        self._kept.clear()
        self._running.close()


@pytest.fixture(scope="session")
def shared_processes(pytestconfig):
    processes = SharedProcesses(pytestconfig.services)
    yield processes
    processes.stop()


@pytest.fixture
def real_servers(store, shared_processes):
    """A test that uses this gets `ragchat serve` in place of each App, and is marked slow."""
    return shared_processes


@pytest.fixture(scope="session")
def scripted_model():
    model = ScriptedModel().start()
    yield model
    model.close()


@pytest.fixture
def model(scripted_model):
    scripted_model.reset()
    yield scripted_model
    scripted_model.reset()


@pytest.fixture
def quoting_server(request, store, shared_processes):
    """A server with no chat model."""
    return shared_processes.server("quoting") if "real_servers" in request.fixturenames else App()


@pytest.fixture
def model_server(request, store, shared_processes, scripted_model, settings):
    """A second server on the same store, connected to the scripted model."""
    if "real_servers" in request.fixturenames:
        own = {"OPENAI_BASE_URL": scripted_model.url, "RAGCHAT_DATABASE_POOL": "5"}
        return shared_processes.server("model", **own)
    return App(CHAT=replace(settings.CHAT_OPTIONS, base_url=scripted_model.new_url()))


@pytest.fixture
def proxied_server(real_servers, scripted_model, tmp_path_factory, find_program):
    """A third, as an organisation would run it: behind TLS, under a prefix, with single sign-on."""
    nginx, folder = find_program("nginx"), tmp_path_factory.mktemp("nginx")
    proxy = real_servers.keep("proxy", lambda: Proxy(nginx, "/tools/chat", folder))
    provider = real_servers.keep("provider", Provider)
    settings = provider.settings | {
        "OPENAI_BASE_URL": scripted_model.url,
        "RAGCHAT_RATE_LIMIT": "60/min",
        "RAGCHAT_TRUSTED_PROXIES": "127.0.0.1",
        "RAGCHAT_URL": f"{proxy.url}/",
    }
    server = real_servers.server("proxied", **settings)
    server.proxy, server.provider = proxy, provider
    return server


@pytest.fixture
def proxy(proxied_server):
    return proxied_server.proxy.lead_to(proxied_server)


@pytest.fixture
def provider(proxied_server):
    proxied_server.provider.reset()
    return proxied_server.provider


@pytest.fixture
def make_user(store):
    from ragchat.accounts.users import add_user, new_user

    def make(role="member", password=None):
        return add_user(new_user(f"{role}-{secrets.token_hex(4)}", password), role)

    return make


@pytest.fixture
def make_client(make_user, quoting_server):
    from ragchat.accounts.tokens import issue_token

    def make(role="member", password=None):
        user = make_user(role, password)
        return Client(quoting_server, issue_token(user, "tests"), user)

    return make


@pytest.fixture
def member(make_client):
    return make_client()


@pytest.fixture
def staff(make_client):
    return make_client("staff")


@pytest.fixture
def asker(member, model_server, model):
    """A member whose answers the scripted model writes."""
    return member.on(model_server)


@pytest.fixture
def capable(model):
    """The scripted model, reporting a context that makes it a capable one."""
    model.models = [{"id": MODEL_NAME, "context_length": 128_000}]
    return model


@pytest.fixture
def add_documents(store):
    from knowledge.library.documents import add_document
    from knowledge.models import Document

    def add(texts):
        for name, text in texts.items():
            content = text.encode() if isinstance(text, str) else text
            add_document(name, File(io.BytesIO(content), name), None)
        jobs.drain()
        pending = Document.objects.filter(status="pending")
        wait_until(lambda: not pending.exists(), what="a real worker that took one first")
        return {name: Document.objects.get(filename=name) for name in texts}

    return add


@pytest.fixture
def shop(add_documents):
    return add_documents(shop_texts.DOCUMENTS)
