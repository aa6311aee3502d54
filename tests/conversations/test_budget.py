"""What one turn may cost. Raise a figure here only for a query that earns its time."""

import asyncio
from collections import Counter

import pytest
from asgiref.sync import SyncToAsync
from django.db.backends.utils import CursorWrapper
from django.db.models.sql.compiler import SQLCompiler
from django.test import override_settings

from conversations.answering import running
from conversations.answering.running import ended_answer
from conversations.governance.consent import set_consent
from conversations.history.conversations import start_conversation
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.configured import embedder
from tests.scripted_model import Reply
from tests.support.remembering import consent, settle, tell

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


@pytest.fixture
def cost_of(monkeypatch):
    """How many statements some work runs, and how many of those Django has to build first."""

    def measure(work):
        counts, run, build = Counter(), CursorWrapper._execute_with_wrappers, SQLCompiler.__init__

        def counted(name, call):
            return lambda *given, **options: counts.update([name]) or call(*given, **options)

        with monkeypatch.context() as patch:
            patch.setattr(CursorWrapper, "_execute_with_wrappers", counted("run", run))
            patch.setattr(SQLCompiler, "__init__", counted("built", build))
            work()
        return counts["run"], counts["built"]

    return measure


def test_a_capable_follow_up_and_its_memory_work_build_few_queries(
    asker, capable, shop, cost_of, monkeypatch
):
    monkeypatch.setattr(running, "CHECKPOINT_SECONDS", 10)
    tell(consent(asker), "I live in York.")
    capable.default, chat = Reply(["Refunds vary [1]."]), asker.start()
    for question in ("How do I start a return?", "Who pays for it?", "Is there a form?"):
        asker.ask(chat, question)
        settle(asker)
    run, built = cost_of(lambda: asker.ask(chat, FOLLOW_UP))
    assert run <= 72 and built <= 6
    run, built = cost_of(lambda: settle(asker))
    assert run <= 48 and built <= 23


def test_an_upload_keeps_to_its_queries(staff, cost_of):
    staff.add("first.md", "The first of two notes.")
    run, built = cost_of(lambda: staff.add("second.md", "The second of two notes."))
    assert run <= 44 and built <= 27


def test_a_request_does_not_change_threads_for_each_middleware(member, monkeypatch):
    hops, hop = [], SyncToAsync.__call__
    member.get("conversations/")
    monkeypatch.setattr(SyncToAsync, "__call__", lambda *a, **k: hops.append(a[0]) or hop(*a, **k))
    assert member.get("conversations/").status_code == 200
    assert 0 < len(hops) <= 6, [each.func for each in hops]
