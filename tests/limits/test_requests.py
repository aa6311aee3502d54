"""A request that is too large, too deep or too wide is refused, at every door."""

import http.client
import json
import socket
from contextlib import contextmanager

import pytest

from ragchat.base.json_limits import MAX_DEPTH, MAX_VALUES
from tests.support.clients import expect

JSON = {"Content-Type": "application/json", "Accept": "application/json"}
ID = "00000000-0000-4000-8000-000000000000"
LIMITS = {
    "/sign-in/": 2.5,
    "/nowhere": 2.5,
    "/mcp": 2.5,
    "/v1/chat/completions": 50,
    "/api/v1/conversations/": 2.5,
    "/api/v1/transcriptions/": 10,
    f"/api/v1/conversations/{ID}/attachments/": 20,
    f"/api/v1/projects/{ID}/attachments/": 20,
    "/api/v1/conversations/import/": 50,
    "/api/v1/documents/": 100,
    f"/api/v1/documents/{ID}/replace/": 100,
    "/api/v1/me/import/?bring_back=true": 200,
}
DOORS = {
    "/api/v1/conversations/": '{"more": %s}',
    "/v1/chat/completions": (
        '{"model": "ragchat", "messages": [{"role": "user", "content": "Hi"}], "more": %s}'
    ),
    "/mcp": '{"jsonrpc": "2.0", "id": 1, "method": "ping", "more": %s}',
}


@contextmanager
def posting(server, path, header):
    with socket.create_connection(("127.0.0.1", server.port), 10) as client:
        client.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode())
        yield client


def refusal_on(client):
    reply = http.client.HTTPResponse(client)
    reply.begin()
    assert reply.status == 413
    return reply.read().decode()


def test_a_body_is_refused_by_its_length_before_it_is_sent(real_servers, quoting_server):
    for path, megabytes in LIMITS.items():
        length = f"Content-Length: {int(megabytes * 10 * 2**20)}\r\nExpect: 100-continue"
        with posting(quoting_server, path, length) as client:
            assert f" {megabytes} MB" in refusal_on(client), path
    assert "Traceback" not in quoting_server.output


def test_a_body_in_chunks_is_refused_as_it_arrives_and_then_cut_off(real_servers, quoting_server):
    with posting(quoting_server, "/v1/chat/completions", "Transfer-Encoding: chunked") as client:
        client.sendall(b"100000\r\n%b\r\n" % bytes(2**20) * 52)
        assert "50 MB" in json.loads(refusal_on(client))["error"]["message"]
        assert client.recv(1) == b""


def test_a_route_keeps_its_own_limit_under_a_prefix(member, proxy):
    reply = member.on(proxy).try_attaching(member.start(), "notes.exe", bytes(4 * 2**20))
    assert "not supported" in expect(reply, 400)["detail"]


def nested(depth):
    return "[" * depth + "]" * depth


def wide(values):
    return json.dumps([0] * values)


@pytest.mark.parametrize("door", DOORS)
def test_json_has_a_depth_and_a_number_of_values(member, door):
    def send(value):
        return member.post(member.server.url + door, content=DOORS[door] % value, headers=JSON)

    assert send(nested(MAX_DEPTH - 1)).is_success and send(wide(MAX_VALUES - 10)).is_success
    for depth in (MAX_DEPTH, 640, 500_000):
        assert "64 levels" in expect(send(nested(depth)), 400)["detail"]
    assert "50,000 values" in expect(send(wide(MAX_VALUES)), 413)["detail"]


def test_so_has_a_frame(member):
    with member.socket(member.start()) as opened:
        for value in (nested(MAX_DEPTH), nested(500_000), wide(MAX_VALUES)):
            opened.connection.send(f'{{"type": "ask", "content": {value}}}')
            error = opened.receive()
            assert error["code"] == "bad_frame" and error["detail"].startswith("The JSON")


def test_a_list_of_mistakes_gets_a_short_reply(member):
    body = {"model": "ragchat", "messages": [{}] * 2000}
    reply = member.post(f"{member.server.url}/v1/chat/completions", json=body)
    assert len(expect(reply, 400)["detail"]) < 2000
