import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from django.db import connection

from conversations.governance.erasure.redaction import REDACTED
from conversations.governance.erasure.repeats import Erased
from conversations.memory import learning
from conversations.memory.models import Summary
from conversations.memory.state import request_work
from conversations.models import Conversation
from ragchat.accounts.models import UserKey
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, decrypted_holding, erased, parrot, said
from tests.support.remembering import ask_anew, consent, facts, settle, tell, texts, unqueued
from tests.support.traces import files_holding, new_marker, tables_holding, watching_redis

pytestmark = pytest.mark.both_profiles


@pytest.fixture
def parroted(asker, model):
    model.default = parrot
    return consent(asker)


def later_prompts(client, model, *conversations):
    model.requests.clear()
    for conversation in (*conversations, client.start()):
        client.ask(conversation, "Where do I live?")
        client.ask(conversation, "Thanks")
    settle(client)
    assert model.requests
    return str(model.requests).lower()


def test_a_summarised_turn_is_in_no_summary_fact_or_later_prompt(parroted, model):
    marker = new_marker()
    conversation = tell(parroted, f"I live in {marker.title()}.")
    row = Conversation.objects.get(pk=conversation)
    unqueued(parroted.user, *[f"Filler number {n}." for n in range(22)], conversation=row)
    request_work([row.pk])
    settle(parroted)
    assert marker in later_prompts(parroted, model, conversation)
    assert decrypted_holding(parroted.user, marker) >= {"memory.Summary", "memory.Fact"}

    receipt = erased(parroted, address_of_turn(parroted, conversation, 0))
    assert (receipt["summaries"], receipt["facts"]) == (1, 1)
    settle(parroted)
    assert Summary.objects.filter(conversation=conversation).exists()
    assert not decrypted_holding(parroted.user, marker)
    assert marker not in later_prompts(parroted, model, conversation)


def test_only_the_sentences_that_repeat_it_go_and_the_preview_lists_them(asker, model, shop):
    conversation, other = asker.start(), asker.start()
    model.script(
        Reply(["Noted."]),
        Reply(["Refunds take 5 to 7 business days [1]. Mind the peanuts.\n\n- No peanuts\n- Tea"]),
        Reply(["That is a good question."]),
        Reply(["Peanuts are legumes."]),
    )
    asker.ask(conversation, "I am allergic to peanuts, and I want a good refund.")
    answer = asker.ask(conversation, "How long do refunds take?")
    asker.ask(conversation, "How long do refunds take?")
    asker.ask(other, "How long do refunds take?")
    address = address_of_turn(asker, conversation, 0)
    assert expect(asker.delete(address, params={"preview": "true"}))["redactions"] == [
        {
            "conversation": conversation,
            "turn": answer["id"],
            "sentences": ["Mind the peanuts.", "- No peanuts"],
        }
    ]
    assert erased(asker, address)["redacted_answers"] == 1
    assert said(asker, conversation)[1::2] == [
        f"Refunds take 5 to 7 business days [1]. {REDACTED}\n\n- {REDACTED}\n- Tea",
        "That is a good question.",
    ]
    assert said(asker, other)[1] == "Peanuts are legumes."


@pytest.mark.parametrize("what", ["conversation", "fact", "middle, then conversation"])
def test_an_echo_of_an_echo_goes_too(parroted, model, what):
    marker = new_marker()
    first = tell(parroted, f"I live in {marker.title()}.")
    second = tell(parroted, "Where do I live?", "Thanks")
    assert all(marker in text for text in said(parroted, second)[1::2])
    if what == "fact":
        erased(parroted, f"memories/{facts(parroted)[0]['id']}/")
    else:
        if what != "conversation":
            erased(parroted, address_of_turn(parroted, second, 0))
            settle(parroted)
        erased(parroted, f"conversations/{first}/")
    settle(parroted)
    assert said(parroted, second)[-1] == f"Noted. {REDACTED}"
    assert marker not in later_prompts(parroted, model, second, *[first] * (what == "fact"))


def test_a_forgotten_fact_leaves_the_rest_of_its_turn_in_the_window(parroted, model):
    marker = new_marker()
    conversation = tell(parroted, f"I live in {marker.title()}. The lift is broken again.")
    erased(parroted, f"memories/{facts(parroted)[0]['id']}/")
    prompts = later_prompts(parroted, model, conversation)
    assert "the lift is broken" in prompts
    assert marker not in prompts
    expect(parroted.post("me/learn/"), 202)
    settle(parroted)
    assert not [text for text in texts(parroted) if marker in text.lower()]


def test_a_fact_with_another_source_stays(member):
    first, _ = tell(consent(member), "I live in Leeds."), tell(member, "I live in Leeds.")
    assert "facts" not in erased(member, f"conversations/{first}/")
    assert "Leeds" in ask_anew(member, "Where do I live?")["content"]


@pytest.mark.parametrize("change", ["delete", "withdraw"])
def test_nothing_is_written_if_it_goes_while_the_extractor_reads(member, monkeypatch, change):
    marker = new_marker()
    conversation = unqueued(consent(member).user, f"I live in {marker.title()}.", "Noted.")
    read = learning._candidates

    def read_meanwhile(*arguments, **options):
        reading = read(*arguments, **options)
        assert marker in reading[0].fact.text.lower()
        if change == "delete":
            expect(member.delete(f"conversations/{conversation.pk}/"))
        else:
            consent(member, "off")
        return reading

    monkeypatch.setattr(learning, "_candidates", read_meanwhile)
    learning.learn_from(conversation, Counter())
    assert decrypted_holding(member.user, marker) <= {"conversations.Turn"}
    assert member.user.turns.count() == (0 if change == "delete" else 2)


def test_an_erased_person_is_in_no_table_file_log_or_message(parroted, model):
    marker, user = new_marker(), parroted.user
    with watching_redis() as commands:
        tell(parroted, f"I live in {marker.title()}.", "Where do I live?")
        assert decrypted_holding(user, marker)
        wrapped = bytes(UserKey.objects.get(user=user).wrapped)
        with connection.cursor() as cursor:
            cursor.execute("SELECT content FROM conversations_turn")
            sealed = [bytes(row[0]) for row in cursor.fetchall() if user.pk.bytes in bytes(row[0])]
        if connection.vendor == "sqlite":
            assert all(files_holding(each) for each in (wrapped, *sealed, user.username))
        assert erased(parroted, "me/")["keys"] == 1
    assert marker not in str(commands).lower()
    for each in (marker, user.username, wrapped, *sealed):
        assert not files_holding(each)
    assert not tables_holding(marker) | tables_holding(user.username)
    assert tables_holding(user.pk.hex) | tables_holding(str(user.pk)) == {"audit_auditentry"}


def test_the_check_finds_bytes_that_a_reader_keeps_and_the_sweep_clears_them(member):
    if connection.vendor != "sqlite":
        conversation = tell(member, "Hello")
        assert "PostgreSQL" in expect(member.delete(f"conversations/{conversation}/"))["note"]
        return
    from conversations.governance.erasure.erasing import finish_interrupted
    from conversations.governance.models import Erasure

    conversation = tell(member, "Hello")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN")
        latest = "SELECT content FROM conversations_turn ORDER BY created_at DESC LIMIT 1"
        (sealed,) = reader.execute(latest).fetchone()
        receipt = expect(member.delete(f"conversations/{conversation}/"))
    assert receipt["leftovers"]["bytes"] > 0 and "reader" in receipt["note"]
    assert files_holding(sealed)
    Erasure.objects.update(lease_until=None)
    finish_interrupted()
    assert not files_holding(sealed)


@pytest.mark.parametrize(
    ("text", "sentence", "repeats"),
    [
        ("My locker code is ZEBRA-7731", "It is zebra7731.", True),
        ("I moved to Reading last year", "How is life in Reading?", True),
        ("I can't do it", "You said: “I can't do it”", True),
        ("我住在北京朝阳区", "你住在北京。", True),
        ("Can you help me make a good plan?", "That is a good question.", False),
        ("I have 2 things to ask", "Step 2 is next.", False),
    ],
)
def test_what_counts_as_repeating(text, sentence, repeats):
    assert Erased.said(text).is_repeated_in(sentence) == repeats
