import pytest
from django.test import override_settings

from ragchat.inference.chat_config import ChatConfig
from tests.support.clients import expect


@pytest.fixture
def person(member):
    """A member with memory on, and no chat model."""
    expect(member.http.put("me/consent/", json={"memory": "on"}))
    return member


@pytest.fixture
def own_model(model):
    """Connects the scripted model to the test's own process, for work that is run there."""
    with override_settings(CHAT=ChatConfig(model.url, model="scripted")):
        yield model


@pytest.fixture
def talker(asker, capable):
    """A member with memory on, and a capable model that notes nothing until it is told to."""
    from tests.support.remembering import consent, noting  # which needs Django set up

    capable.reader = noting({})
    return consent(asker)
