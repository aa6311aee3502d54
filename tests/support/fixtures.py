"""The product's modules are imported inside the fixtures, since Django is set up after this."""

import io
import secrets
from contextlib import ExitStack

import pytest

from tests.scripted_model import ScriptedModel
from tests.support import shop as shop_texts
from tests.support.clients import Client
from tests.support.processes import Process, Server
from tests.support.provider import Provider
from tests.support.proxy import Proxy

PASSWORD = "a long enough password"


@pytest.fixture(scope="session")
def opened_store():
    from ragchat import startup

    startup.open_store()
    startup.load_search()


@pytest.fixture
def store(opened_store):
    """A store without documents or groups. People are made afresh by each test, so they stay."""
    from conversations.assistants.models import DEFAULT_ASSISTANT_ID, Assistant, ToolServer
    from conversations.governance.erasure.erasing import erase
    from conversations.models import Turn
    from knowledge.models import DEFAULT_COLLECTION_ID, Collection, Document
    from ragchat.accounts.models import Group

    yield
    # An answer that a test left open would have the next test's memory work wait for it.
    Turn.objects.filter(status="streaming").update(status="failed", lease_until=None)
    for document in Document.objects.all():
        erase(document, None)
    Collection.objects.exclude(pk=DEFAULT_COLLECTION_ID).delete()
    Group.objects.all().delete()
    Assistant.objects.exclude(pk=DEFAULT_ASSISTANT_ID).delete()
    ToolServer.objects.all().delete()


@pytest.fixture(scope="session")
def worker(opened_store, pytestconfig):
    with ExitStack() as running:
        if pytestconfig.services:
            yield running.enter_context(Process("worker", "--beat")).wait_for_output("ready")
        else:
            yield None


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


@pytest.fixture(scope="session")
def quoting_server(worker):
    """A server with no chat model."""
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def model_server(worker, scripted_model):
    """A second server on the same store, connected to the scripted model."""
    with Server(OPENAI_BASE_URL=scripted_model.url, RAGCHAT_DATABASE_POOL="5") as server:
        yield server


@pytest.fixture(scope="session")
def proxied_server(worker, scripted_model, tmp_path_factory):
    """A third, as an organisation would run it: behind TLS, under a prefix, with single sign-on."""
    with Proxy("/tools/chat", tmp_path_factory.mktemp("tls")) as proxy, Provider() as provider:
        settings = provider.settings | {
            "OPENAI_BASE_URL": scripted_model.url,
            "RAGCHAT_RATE_LIMIT": "60/min",
            "RAGCHAT_TRUSTED_PROXIES": "127.0.0.1",
            "RAGCHAT_URL": f"{proxy.url}/",
        }
        with Server(**settings) as server:
            server.proxy, server.provider, proxy.upstream_port = proxy, provider, server.port
            yield server


@pytest.fixture
def proxy(proxied_server):
    proxied_server.proxy.cuts_prefix = False
    proxied_server.proxy.strays.clear()
    return proxied_server.proxy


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
def add_documents(store):
    from django.core.files import File

    from knowledge.ingestion.uploads import due_documents, ingest_next
    from knowledge.library.documents import add_document
    from knowledge.models import Document
    from tests.support.services import wait_until

    def add(texts):
        for name, text in texts.items():
            content = text.encode() if isinstance(text, str) else text
            add_document(name, File(io.BytesIO(content), name), None)
        pending = Document.objects.filter(status="pending")
        wait_until(lambda: not ingest_next(due_documents()) and not pending.exists(), 120)
        return {name: Document.objects.get(filename=name) for name in texts}

    return add


@pytest.fixture
def shop(add_documents):
    return add_documents(shop_texts.DOCUMENTS)
