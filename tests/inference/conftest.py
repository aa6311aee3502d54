import pytest

from ragchat.inference import chat
from ragchat.inference.openai_client import import_sdk
from tests.scripted_model import ScriptedModel


@pytest.fixture(scope="module")
def running_server():
    server = ScriptedModel().start()
    import_sdk()
    yield server
    server.close()


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setattr(chat, "RETRY_WAITS", (0, 0))
    running_server.reset()
    return running_server
