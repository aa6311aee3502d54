import json
from ipaddress import ip_network
from zipfile import ZipFile

import httpx2
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import override_settings

from conversations.history.conversations import start_conversation
from conversations.transfer.imports.archive import MAX_MEGABYTES
from knowledge.parsers import MAX_FILE_BYTES
from ragchat import environment
from ragchat.server.proxies import client_address, with_prefix
from tests.support.browsing import visitor
from tests.support.clients import expect
from tests.support.foreign_exports import plain_chat
from tests.support.processes import run_ragchat


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "client"),
    [
        ("192.0.2.1", "198.51.100.7", "192.0.2.1"),
        ("10.0.0.1", "198.51.100.7", "198.51.100.7"),
        ("10.0.0.1", "203.0.113.9, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        ("10.0.0.1", "198.51.100.7, unknown", "10.0.0.1"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("10.0.0.1", "198.51.100.7:4711", "198.51.100.7"),
        ("::ffff:10.0.0.1", "[2001:db8::1]:4711", "2001:db8::1"),
    ],
)
def test_only_a_trusted_proxy_says_who_the_client_is(peer, forwarded_for, client):
    with override_settings(TRUSTED_PROXIES=[ip_network("10.0.0.0/8")]):
        assert client_address(peer, forwarded_for) == client


@override_settings(PATH_PREFIX="/mem")
def test_the_prefix_is_a_whole_part_of_the_path():
    paths = ["/mem", "/mem/memory/", "/memory/", "/"]
    assert list(map(with_prefix, paths)) == ["/mem", "/mem/memory/", "/mem/memory/", "/mem/"]


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.site_url, "https://example.org/chat?x=1"),
        (environment.site_url, "https://example.org/a/../b"),
        (environment.site_url, "https:///chat"),
        (environment.networks, "proxy.example.org"),
        (environment.issuer, "http://id.example.org"),
        (environment.options, "bucket=uploads"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, read, value):
    monkeypatch.setenv("SOME_SETTING", value)
    with pytest.raises(ImproperlyConfigured, match="SOME_SETTING must"):
        read("SOME_SETTING")


@pytest.mark.slow
def test_djangos_deployment_checks_pass_with_https_and_not_without(store):
    check = ("check", "--deploy", "--tag", "security", "--fail-level", "WARNING")
    secure = run_ragchat(*check, RAGCHAT_URL="https://example.org/chat")
    assert secure.returncode == 0, secure.stderr
    assert "security.W012" in run_ragchat(*check, RAGCHAT_URL="http://example.org").stderr


@pytest.fixture
def outside(proxy):
    return httpx2.Client(base_url=proxy.url, verify=False, trust_env=False, timeout=60)


def test_the_printed_address_and_redirects_keep_the_prefix(proxy, proxied_server, outside):
    assert f"ragchat is at {proxy.url}/\n" in proxied_server.output
    assert outside.get(proxy.url).headers["Location"] == f"{proxy.url}/"
    assert outside.get("/memory").headers["Location"] == f"{proxy.prefix}/memory/"
    assert "max-age" in outside.get("/sign-in/").headers["Strict-Transport-Security"]
    assert visitor(proxied_server).get("/healthz").status_code == 200


@pytest.mark.parametrize("cuts_prefix", [False, True])
def test_the_next_page_of_a_list_is_at_the_public_address(
    proxy, outside, member, cuts_prefix, proxied_server
):
    proxy.lead_to(proxied_server, cuts_prefix)
    for _ in range(101):
        start_conversation(member.user, "", False, None)
    first = expect(outside.get("/api/v1/conversations/", headers=member.headers))
    assert first["next"].startswith(f"{proxy.url}/api/v1/conversations/?")
    assert len(expect(outside.get(first["next"], headers=member.headers))["results"]) == 1


def test_each_client_has_its_own_limit_on_signing_in(proxy, provider):
    def client(address):
        transport = httpx2.HTTPTransport(verify=False, local_address=address)
        return httpx2.Client(base_url=proxy.url, transport=transport, trust_env=False)

    clumsy, other = client("127.0.0.2"), client("127.0.0.3")
    # What a client says of itself comes before what the proxy adds, and is not believed.
    tries = [
        clumsy.get("/sso/callback/", headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code
        for n in range(101)
    ]
    assert tries == [400] * 100 + [429]
    assert other.get("/sso/callback/").status_code == 400


def test_the_largest_upload_and_import_get_through(proxy, outside, make_client, tmp_path):
    """Each is padded, since it is the way in that is being tried."""
    staff, api = make_client("staff"), f"{proxy.url}/api/v1"
    for address, megabytes, name, content in (
        ("documents/", MAX_FILE_BYTES >> 20, "note.txt", "The gate opens at seven."),
        ("me/import/", MAX_MEGABYTES, "conversations.json", json.dumps([plain_chat("a", "Hi")])),
    ):
        with ZipFile(file := tmp_path / "large.zip", "w") as archive:
            archive.writestr(name, content)
            archive.writestr("film.mp4", bytes((megabytes << 20) - 2000))
        with file.open("rb") as opened:
            sent = outside.post(
                f"{api}/{address}", files={"file": opened}, headers=staff.headers, timeout=120
            )
        job = f"{address.replace('import', 'imports')}{expect(sent, 202)['id']}/"
        assert staff.ended(job)["status"] == "ready"
