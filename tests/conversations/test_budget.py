"""What one turn may cost. Raise a figure here only for a query that earns its time."""

import asyncio

import pytest
from django.db.backends.utils import CursorWrapper
from django.test import override_settings

from conversations.answering import running
from conversations.answering.running import ended_answer
from conversations.governance.consent import set_consent
from conversations.history.conversations import start_conversation
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.configured import embedder
from tests.scripted_model import Reply
from tests.support.remembering import settle

MOST_BEFORE_THE_MODEL = 50
MOST_IN_ALL = 65
FOLLOW_UP, REWRITTEN = "And when does that come through?", "When do refunds come through?"


@pytest.fixture
def ask(member, model, shop, monkeypatch):
    """In this process, for someone with a fact and an earlier conversation to recall."""
    set_consent(member.user, "on")
    member.ask(member.start(), "I live in York.")
    conversation = start_conversation(member.user)
    monkeypatch.setattr(running, "CHECKPOINT_SECONDS", 10)

    async def turn(question):
        answer_id = await running.ask(member.user, conversation.pk, question)
        return await ended_answer(conversation.pk, answer_id)

    settle(member)
    model.default = Reply(["Refunds vary [1]."])
    config = ChatConfig(model.url, model="scripted")
    with override_settings(CHAT=config, REWRITE_SECONDS=20):
        yield lambda question: asyncio.run(turn(question))


def test_a_follow_up_keeps_to_its_queries_however_long_the_conversation(ask, model, monkeypatch):
    queries, before_the_model, execute = [], [], CursorWrapper._execute_with_wrappers

    def counted(cursor, sql, *rest, **options):
        queries.append(sql)
        return execute(cursor, sql, *rest, **options)

    def reply(request):
        before_the_model[:] = queries
        return Reply(["Refunds vary [1]."])

    ask("How do I start a return?")
    monkeypatch.setattr(CursorWrapper, "_execute_with_wrappers", counted)
    model.default = reply
    for _ in range(5):
        queries.clear()
        model.rewrite = Reply([REWRITTEN])
        answer = ask(FOLLOW_UP)
        assert len(before_the_model) <= MOST_BEFORE_THE_MODEL, "\n".join(before_the_model)
        assert len(queries) <= MOST_IN_ALL, "\n".join(queries)
        assert (answer.mode, answer.trace.figures["rewrite"]) == ("model", "used")


def test_a_turn_embeds_no_text_twice(ask, model, monkeypatch):
    texts, embed = [], embedder()._embed

    def noted(batch, **options):
        texts.extend(batch)
        return embed(batch, **options)

    ask("How do I start a return?")
    monkeypatch.setattr(embedder(), "_embed", noted)
    model.rewrite = Reply([REWRITTEN])
    ask(FOLLOW_UP)
    assert {FOLLOW_UP, REWRITTEN} < set(texts)
    assert len(texts) == 3  # the third is the question together with the turns before it
