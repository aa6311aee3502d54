"""What happens between the network and the application."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from tests.interfaces.test_completions import QUESTION, complete, joined, user
from tests.interfaces.test_mcp import call
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import erased
from tests.support.services import wait_until
from tests.support.traces import new_marker

pytestmark = pytest.mark.usefixtures("real_servers")


def test_a_frame_over_a_megabyte_closes_the_socket_as_too_big(member):
    with member.socket(member.start()) as socket, pytest.raises(ConnectionClosed, match="1009"):
        socket.send("ask", content="x" * 2**20)
        socket.receive()
    assert not member.user.turns.exists()


def test_an_upload_under_way_is_not_readable_in_the_servers_temporary_files(member):
    descriptors = Path(f"/proc/{member.server.process.pid}/fd")
    if not descriptors.exists():
        pytest.skip("needs /proc")
    body, found = new_marker().encode() * 600_000, []

    def look():
        for descriptor in descriptors.iterdir():
            with suppress(OSError):
                if str(descriptor.readlink()).endswith(("(deleted)", ".upload.txt")):
                    with descriptor.open("rb") as file:
                        found.append(file.read(1000))
        return any(found)

    with socket.create_connection(("127.0.0.1", member.server.port)) as client:
        head = f"POST /api/v1/me/import/ HTTP/1.1\r\nContent-Length: {len(body) + 1}\r\n\r\n"
        client.sendall(head.encode() + body)
        wait_until(look)
    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(member.try_attaching, member.start(), "notes.txt", body)
        while not sending.done():
            look()
    erased(member, f"conversations/{member.user.conversations.get().pk}/")
    assert not any(body[:16] in content for content in found)


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_leaves_ends_an_unstored_answer(asker, model, shop, stream):
    model.script(Reply(["Slow", " answer."], hold=threading.Event(), hold_after=1))
    body = json.dumps({"model": "ragchat", "messages": [user(QUESTION)], "stream": stream})
    with socket.create_connection(("127.0.0.1", asker.server.port)) as connection:
        connection.sendall(
            "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {asker.token}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        model.wait_for(requests=1)
    model.wait_for(disconnects=1)
    assert "Traceback" not in asker.server.output


def test_every_interface_works_behind_a_proxy_with_a_prefix(member, proxy, model, shop):
    outside = member.on(proxy)
    assert joined(complete(outside, QUESTION, stream=True)) == "Hello there."
    assert call(outside, "search", query=QUESTION)["results"][0]["filename"] == "refunds.txt"
    assert expect(outside.get("schema/"))["servers"] == [{"url": proxy.url}]
