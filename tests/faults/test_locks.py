"""The order of locks and their time limits, on PostgreSQL."""

import fcntl
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from conversations.governance.erasure import sources
from conversations.governance.erasure.erasing import erase
from conversations.governance.holds import lift_hold, place_hold
from conversations.governance.retention import apply_retention, set_retention
from conversations.governance.wording import publish_wording
from conversations.memory.state import lock_memory
from conversations.models import Basis, Conversation, Turn
from knowledge.models import Document
from ragchat.audit.log import verify
from ragchat.base import locks
from tests.support.clients import expect
from tests.support.erasing import address_of_turn
from tests.support.remembering import consent, facts, tell
from tests.support.services import wait_until

pytestmark = pytest.mark.server_profile

QUESTION = "How long do refunds take?"


def documented_order():
    text = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    return re.findall(r"(?m)^\| \d+ \| `(\w+_\w+)` \|", text)


def shown(name):
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting(%s)", [name])
        return cursor.fetchone()[0]


def waiting_for_locks():
    with psycopg.connect(settings.DATABASE_URL) as other:
        query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        return other.execute(query).fetchone()[0]


def in_own_connection(work, *arguments):
    try:
        return work(*arguments)
    finally:
        connection.close()


def test_every_transaction_takes_its_locks_in_the_documented_order(
    member, staff, admin, shop, monkeypatch, pass_time
):
    taken, execute = {}, CursorWrapper._execute_with_wrappers

    def watched(cursor, sql, *rest, **options):
        if re.search(r" FOR (NO KEY )?UPDATE", sql):
            table = re.search(r'FROM "(\w+)"', sql)[1]
            taken.setdefault(cursor.db.atomic_blocks[0], {}).setdefault(table)
        return execute(cursor, sql, *rest, **options)

    # A decorator's block is one object for all its calls, so each transaction gets its own key.
    begin = transaction.Atomic.__enter__

    def entering(block):
        if not connection.in_atomic_block:
            orders.append(list(taken.pop(block, ())))
        begin(block)

    orders = []
    monkeypatch.setattr(transaction.Atomic, "__enter__", entering)
    monkeypatch.setattr(CursorWrapper, "_execute_with_wrappers", watched)
    project = consent(member).project({"a.txt": "The gate opens at seven."})
    chat = tell(member, "I live in Leeds.", QUESTION, "When does the gate open?", project=project)
    file = member.attach(chat, "b.txt", "The gate shuts at nine.")["id"]
    expect(member.post(f"conversations/{chat}/attachments/{file}/move/"))
    expect(member.post(f"{address_of_turn(member, chat, -1)}retry/"), 201)
    expect(member.post(f"conversations/{chat}/shares/"), 201)
    staff.add("news.txt", "One."), staff.add("news.txt", "Two.")
    for document in Document.objects.all():
        expect(staff.delete(f"documents/{document.pk}/"))
    expect(member.delete(f"memories/{facts(member)[0]['id']}/"))
    expect(member.delete(f"projects/{project}/attachments/{file}/"))
    expect(member.delete(address_of_turn(member, chat, 2)))
    place_hold(member.user, admin), lift_hold(member.user, admin)
    publish_wording("May we remember you?", admin)
    expect(member.delete(f"projects/{project}/"))
    tell(consent(member), "I have a cat."), consent(member, "off")
    set_retention(None, admin, conversations=1), pass_time(days=3), apply_retention(None)
    tell(member, "Hello")
    expect(member.delete("me/"))

    order, seen = documented_order(), {tuple(each) for each in [*orders, *taken.values()]}
    assert len({table for tables in seen for table in tables}) >= 10
    assert [tables for tables in seen if list(tables) != sorted(tables, key=order.index)] == []


def test_erasing_a_document_lets_an_answer_that_is_linking_to_it_go_first(
    member, shop, monkeypatch
):
    answer = member.ask(member.start(), QUESTION)
    document = Document.objects.get(pk=answer["sources"][0]["document_id"])
    late = Turn.objects.get(pk=member.ask(member.start(), "Hello")["id"])
    holds_memory, erase_answers, storing = threading.Event(), sources.erase_answers, []

    def link():
        Basis.objects.create(answer=late, owner=member.user, document=document)

    def store_again():
        with transaction.atomic():
            lock_memory(member.user.pk)
            holds_memory.set()
            wait_until(waiting_for_locks)
            link()

    def just_missed(removal, origin):
        if storing:
            return erase_answers(removal, origin)
        threads.submit(in_own_connection, link).result()
        storing.append(threads.submit(in_own_connection, store_again))
        return holds_memory.wait(10)

    monkeypatch.setattr(sources, "erase_answers", just_missed)
    with ThreadPoolExecutor() as threads:
        assert erase(document, None).erased["answers"] == 2
        storing[0].result()
    assert not Basis.objects.filter(document=document).exists()


def test_a_crowd_behind_a_stalled_holder_leaves_chat_its_connections(member, shop):
    assert (shown(locks.IDLE), shown("lock_timeout")) == ("10s", "15s")
    chats = [Conversation.objects.create(owner=member.user) for _ in range(44)]
    stalled = psycopg.connect(**connection.get_connection_params())
    stalled.execute(f"SET {locks.IDLE} = 0; SELECT * FROM knowledge_indexstate FOR UPDATE")
    with ThreadPoolExecutor(44) as threads, stalled:
        erasures = [threads.submit(in_own_connection, erase, chat, member.user) for chat in chats]
        wait_until(waiting_for_locks)
        assert member.ask(member.start(), QUESTION)["sources"]
        assert waiting_for_locks() <= 2 and not any(each.done() for each in erasures)
        stalled.execute(f"SET {locks.IDLE} = '50ms'")
        assert all(each.result().erased == {"conversations": 1} for each in erasures)
        with pytest.raises(psycopg.Error):
            stalled.execute("SELECT 1")


def test_long_work_lifts_the_limits_only_while_it_runs(store):
    with locks.unhurried():
        with locks.unhurried(), transaction.atomic():
            locks.may_think_for(1)
            assert shown(locks.IDLE) == "1d"
        assert shown("statement_timeout") == "1d"
    assert shown("statement_timeout") == "2min"


def test_migrating_by_hand_is_long_work(store, monkeypatch):
    seen = []
    monkeypatch.setattr(migrate.Command, "handle", lambda *_, **__: seen.append(shown(locks.IDLE)))
    call_command("migrate")
    assert seen == ["1d"]


def test_a_process_that_stalls_with_the_ledger_open_stops_nobody(member):
    with (settings.LEDGER_DIR / "erasures.jsonl").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        expect(member.delete(f"conversations/{member.start()}/"))
    assert verify()
