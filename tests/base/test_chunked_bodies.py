"""A body that is sent in chunks has no Content-Length."""

import httpx2
import pytest
from django.conf import settings

from tests.support.browsing import visitor
from tests.support.clients import expect
from tests.support.fixtures import PASSWORD


def chunked(http, address, **body):
    whole = httpx2.Request("POST", "http://unused", **body)
    content = whole.read()
    headers = {"Content-Type": whole.headers["Content-Type"], "Accept": "application/json"}
    response = http.post(address, content=iter([content[:9], content[9:]]), headers=headers)
    assert "Content-Length" not in response.request.headers
    return response


def check_every_kind_of_body(staff):
    http, root = staff.http, staff.server.url
    assert expect(chunked(http, "conversations/", json={"temporary": True}), 201)["temporary"]
    file = {"file": ("hours.txt", b"We close at six.")}
    assert expect(chunked(http, "documents/", files=file), 202)["size"] == 16
    said = [{"role": "user", "content": "Hello"}]
    expect(
        chunked(http, "conversations/import/", json={"conversations": [{"messages": said}]}), 201
    )
    completion = {"model": "ragchat", "messages": said}
    assert expect(chunked(http, f"{root}/v1/chat/completions", json=completion))["choices"]
    ping = {"jsonrpc": "2.0", "id": 7, "method": "ping"}
    assert expect(chunked(http, f"{root}/mcp", json=ping))["id"] == 7

    browser = visitor(staff.server)
    browser.get("/sign-in/")
    form = {"username": staff.user.username, "password": PASSWORD}
    form["csrfmiddlewaretoken"] = browser.cookies["ragchat_csrf"]
    assert chunked(browser, "/sign-in/", data=form).status_code == 302


def test_it_is_read_on_every_kind_of_route(make_client):
    check_every_kind_of_body(make_client("staff", PASSWORD))


def test_daphne_passes_it_on(real_servers, make_client):
    check_every_kind_of_body(make_client("staff", PASSWORD))


@pytest.mark.parametrize("route", ["/api/v1/conversations/", "/v1/chat/completions", "/mcp"])
def test_it_has_the_same_size_limit(member, route):
    address = member.server.url + route
    body = {"more": "x" * settings.DATA_UPLOAD_MAX_MEMORY_SIZE}
    assert member.post(address, json=body).status_code == 413
    assert chunked(member.http, address, json=body).status_code == 413
