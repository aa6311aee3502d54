"""What code makes of a model's notes."""

import asyncio
import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from conversations.memory.reading.by_model import Said, read_by_model
from conversations.memory.reading.claims import CORRECTED, Claim
from conversations.memory.reading.forms import UnusableReply
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import ChatConfig
from tests.scripted_model import Reply

BEES = "I keep bees"
FOUND = json.dumps({"A": [{"quote": BEES, "fact": BEES}]})
CAT = Claim("I have a cat, Tom", "", "cat", "yes", names=("Tom",))


@pytest.fixture
def read(model):
    def read(message, reply, known=(), context=128_000):
        model.reader = reply if isinstance(reply, Reply) else Reply([json.dumps({"A": [reply]})])
        chat = ChatModel(ChatConfig(model.url, model="any", context_tokens=context))
        said = Said(message, datetime(2024, 3, 10, tzinfo=UTC))
        return asyncio.run(read_by_model(chat, [said], known, Counter()))[0]

    return read


@pytest.mark.parametrize("reply", [f"```json\n{FOUND}\n```", f"<think>{{}}</think>{FOUND} Done."])
def test_what_surrounds_the_form_is_ignored(read, reply):
    assert [claim.text for claim in read(f"{BEES}.", Reply([reply])).claims] == [BEES]


@pytest.mark.parametrize(
    "reply",
    [
        Reply([FOUND], finish="length"),
        *(Reply([text]) for text in ("Sure!", "{}", '{"facts": []}', '{"A": "none"}', "{" * 5000)),
    ],
)
def test_a_reply_that_does_not_judge_each_message_is_unusable(read, reply):
    with pytest.raises(UnusableReply):
        read(BEES, reply)


@pytest.mark.parametrize(
    "message", ["I keep wasps", f'She wrote "{BEES} at home"', f"> {BEES}", f"```\n{BEES}\n```"]
)
def test_a_quote_must_be_the_persons_own_words(read, message):
    assert not read(message, Reply([FOUND])).claims


def test_a_quote_is_kept_as_it_was_typed(read):
    (claim,) = read("well,  i’m in\nLeeds", {"quote": "I'm in Leeds.", "fact": "In Leeds"}).claims
    assert claim.quote == "i’m in\nLeeds"


def test_a_secret_keeps_the_whole_message_out(read):
    reading = read("moje hasło to tulipan", {"secret": True, "quote": "tulipan", "fact": "tulipan"})
    assert (reading.claims, reading.is_private) == ((), True)
    assert not read(BEES, {"quote": BEES, "fact": "My password is tulips"}).claims


def test_a_sensitive_message_is_private_even_if_its_quote_is_wrong(read):
    assert read(BEES, {"quote": "other words", "fact": "x", "sensitive": True}).is_private


def test_a_replacement_takes_the_topic_but_no_name_from_the_old_fact(read):
    note = {"quote": "no cat now", "fact": "I no longer have Tom", "replaces": 1, "names": ["Tom"]}
    (claim,) = read("no cat now", note | {"mistake": True, "until": None}, [CAT]).claims
    assert (claim.text, claim.topic, claim.names) == ("No cat now", "cat", ())
    assert claim.value.startswith(CORRECTED)


def test_a_small_model_cannot_add_to_what_was_said(read):
    note = {"quote": BEES, "fact": "I keep bees in Paris"}
    assert read(BEES, note, context=4096).claims == ()
