"""Whoever holds a conversation can still take every later lock while an erasure waits for it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from conversations.answering.exchange import Draft
from conversations.answering.questions import store_question
from conversations.answering.store import store_answer
from conversations.history.conversations import find_conversation
from conversations.models import Turn
from ragchat.audit.models import AuditHead
from tests.support.clients import expect
from tests.support.remembering import consent, tell
from tests.support.services import wait_until


def someone_waits():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()


@pytest.mark.server_profile  # SQLite has one lock
@pytest.mark.parametrize("erasing", ["consent", "account"])
def test_an_erasure_that_waits_for_a_conversation_holds_no_later_lock(member, erasing):
    tell(consent(member), "I live in Leeds.")
    conversation = tell(member, "Where do I live?")
    exchange = store_question(member.user, conversation, "Thanks")
    with ThreadPoolExecutor(1) as thread, transaction.atomic():
        find_conversation(member.user, conversation, lock=True)
        if erasing == "consent":
            request = thread.submit(member.http.put, "me/consent/", json={"memory": "off"})
        else:
            request = thread.submit(member.delete, "me/")
        wait_until(someone_waits, what="the erasure to wait")
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '500ms'")
        assert Turn.objects.select_for_update().get(pk=exchange.answer.pk)
        assert AuditHead.objects.select_for_update().get()
    expect(request.result())
    store_answer(exchange, Draft(), "failed")
