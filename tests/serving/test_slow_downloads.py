"""An export far larger than the sockets' buffers, to a client that stops reading."""

import base64
import io
import random
import zipfile
from contextlib import ExitStack

import pytest
from django.db import connection

from conversations.models import Conversation, Turn
from tests.support.clients import expect
from tests.support.remembering import ask_anew


@pytest.fixture
def talker(real_servers, asker):
    """About 20 MB, even when compressed. The server's pool has five connections."""
    conversation, noise = Conversation.objects.create(owner=asker.user), random.Random(0)
    Turn.objects.bulk_create(
        Turn(
            conversation=conversation,
            owner=asker.user,
            number=number,
            role="user",
            content=base64.b64encode(noise.randbytes(5000)).decode(),
        )
        for number in range(1, 2001)
    )
    return asker


def test_a_slow_client_is_waited_for_and_its_export_stops_when_the_account_is_erased(talker):
    with talker.http.stream("GET", "me/export/") as response:
        # By the end of a later one, the first would be whole too, if nothing waited.
        assert zipfile.is_zipfile(io.BytesIO(talker.get("me/export/").content))
        expect(talker.delete("me/"))
        received = response.read()
    assert received.startswith(b"PK")
    assert not zipfile.is_zipfile(io.BytesIO(received))


@pytest.mark.both_profiles
def test_stalled_exports_hold_no_connection_and_no_snapshot(talker):
    with ExitStack() as downloads:
        stalled = [
            downloads.enter_context(talker.http.stream("GET", "me/export/")) for _ in range(6)
        ]
        assert [response.status_code for response in stalled] == [200] * 6
        assert ask_anew(talker, "Hello")["status"] == "complete"
        if connection.vendor == "sqlite":
            is_blocked, *_ = (
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            )
            assert not is_blocked
        with zipfile.ZipFile(io.BytesIO(stalled[0].read())) as archive:
            assert archive.testzip() is None
    assert len(expect(talker.get("conversations/"))["results"]) == 2
    assert "Traceback" not in talker.server.output
