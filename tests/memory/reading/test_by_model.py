import asyncio
import json
from datetime import UTC, datetime

import pytest

from conversations.memory.reading.by_model import UnusableReply, claims_by_model, worth_asking_model
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.chat_errors import ChatError
from tests.scripted_model import Reply, ScriptedModel, error_reply

BEES = "I keep bees"
FOUND = json.dumps({"facts": [BEES]})


@pytest.fixture(scope="module")
def server():
    server = ScriptedModel().start()
    yield server
    server.close()


@pytest.fixture
def read(server):
    def read(message, reply):
        server.reset()
        server.script(reply)
        model = ChatModel(ChatConfig(server.url, model="small"))
        return asyncio.run(claims_by_model(model, message, datetime(2024, 3, 10, tzinfo=UTC)))

    return read


def pointing_at(*quotes):
    return Reply([json.dumps({"facts": quotes})])


@pytest.mark.parametrize("reply", [FOUND, f"```json\n{FOUND}\n```", f"<think>[1]</think>{FOUND}"])
def test_the_model_adds_what_the_rules_missed(read, reply):
    claims = read(f"I live in Ely and {BEES}", Reply([reply]))
    assert [claim.text for claim in claims] == ["I live in Ely", BEES]


@pytest.mark.parametrize(
    "reply", [Reply([FOUND], finish="length"), Reply([FOUND[:-2]]), Reply(["Bees are nice."])]
)
def test_a_cut_off_or_wordy_reply_is_unusable(read, reply):
    with pytest.raises(UnusableReply):
        read(BEES, reply)


def test_a_failed_call_is_let_through(read):
    with pytest.raises(ChatError):
        read(BEES, error_reply(401))


def test_invented_asked_and_pasted_words_are_dropped(read):
    message = f"{BEES}. Do I keep goats?\n> I keep pigs"
    assert read(message, pointing_at("I keep hens", "I keep goats", "I keep pigs")) == []


def test_a_narrow_quote_cannot_lose_its_not(read):
    (claim,) = read("I don't keep bees", pointing_at("keep bees"))
    assert claim.text == "I do not keep bees"


def test_other_languages_pass_and_code_decides_what_is_sensitive(read):
    (claim,) = read("Ich bin schwanger.", pointing_at("Ich bin schwanger."))
    assert (claim.quote, claim.sensitive) == ("Ich bin schwanger", True)


def test_a_message_with_a_secret_is_not_sent(read, server):
    assert len(read("I live in Ely. My PIN is 4821", pointing_at())) == 1
    assert server.requests == []


@pytest.mark.parametrize("message", ["Where do I park?", "thanks!", "I'm confused", "你好"])
def test_questions_and_small_talk_are_not_worth_a_call(message):
    assert not worth_asking_model(message)
