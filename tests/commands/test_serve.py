import os
import re
import secrets
import socket
from contextlib import ExitStack, suppress

import pytest

from tests.support.browsing import submit, visitor
from tests.support.clients import Client, expect
from tests.support.fixtures import PASSWORD
from tests.support.processes import Process, Server, run_ragchat
from tests.support.services import free_port, wait_until

pytestmark = pytest.mark.slow

RULES = 320


class Site:
    """A store of its own, so that no other test's server does its jobs."""

    def __init__(self, folder, services):
        self.data = folder / "data"
        settings = {"RAGCHAT_DATA_DIR": str(self.data), "RAGCHAT_LEASE_SECONDS": "2"}
        if services:
            settings["DATABASE_URL"] = services.new_database("new_site")
            settings["REDIS_URL"] = services.redis_url.removesuffix("0") + "7"
        self.server = Server(**settings)
        self.workers = [Process("worker", "--beat", **settings)] if services else []
        self.processes = [*self.workers, self.server]

    def start(self):
        for process in self.processes:
            process.start()


@pytest.fixture(scope="module")
def site(tmp_path_factory, pytestconfig):
    site = Site(tmp_path_factory.mktemp("site"), pytestconfig.services)
    with ExitStack() as running:
        for process in site.processes:
            running.enter_context(process)
        yield site


@pytest.fixture(scope="module")
def link(site):
    return re.search(r"http://\S+/join/\S+", site.server.wait_for_output("/join/").output)[0]


@pytest.fixture(scope="module")
def admin(site, link):
    browser = visitor(site.server)
    submit(browser, link, username="first", password=PASSWORD, repeated=PASSWORD)
    page = submit(browser, "/account/", "/account/tokens/", name="tests")
    return Client(site.server, re.search(r"rc_[\w-]{43}", page.text)[0])


def refusal(*arguments, **settings):
    result = run_ragchat(*arguments, **settings)
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    return result.stderr


@pytest.mark.both_profiles
def test_the_printed_link_makes_the_first_admin_once(site, link, admin):
    assert link.startswith(site.server.url)
    assert expect(admin.get("me/"))["role"] == "admin"
    assert visitor(site.server).get(link).status_code == 404


@pytest.mark.both_profiles
def test_only_the_owner_can_read_the_data_folder(site, admin):
    expect(admin.upload("secret.txt", "Ours."), 202)
    paths = [site.data, *site.data.rglob("*")]
    assert (site.data / "master.key" in paths) == ("RAGCHAT_MASTER_KEY" not in os.environ)
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):  # SQLite removes its side files with its last connection
            found[path] = path.stat()
    assert site.data in found
    assert [path for path, stat in found.items() if stat.st_size and stat.st_mode & 0o077] == []


def test_an_unknown_host_name_is_told_what_to_set(admin):
    response = admin.get("me/", headers={"Host": "other.example"})
    assert "RAGCHAT_ALLOWED_HOSTS" in expect(response, 400)["detail"]


@pytest.mark.both_profiles
def test_a_restart_after_a_kill_keeps_conversations_and_finishes_each_document_once(site, admin):
    conversation = admin.start(title="Before")
    admin.ask(conversation, "Hello")
    turns = admin.turns(conversation)
    files = {"rules.md": "".join(f"# Rule {n}\n\nSee part {n}.\n\n" for n in range(RULES))}
    files |= {f"{n}.txt": f"Shop {n} opens at nine." for n in range(4)}
    addresses = [f"documents/{admin.upload(*file).json()['id']}/" for file in files.items()]
    wait_until(lambda: expect(admin.get(addresses[0]))["progress"], 60)
    for process in site.processes:
        process.kill()
    site.start()

    wait_until(lambda: expect(admin.get("status/"))["pending_jobs"] == 0, 90)
    assert [expect(admin.get(address))["status"] for address in addresses] == ["ready"] * 5
    previews = [expect(admin.delete(f"{address}?preview=true")) for address in addresses]
    assert [preview["erased"]["passages"] for preview in previews] == [RULES, 1, 1, 1, 1]
    assert len({result["text"] for result in admin.search("See part 1", k=50)}) == 50
    assert admin.turns(conversation) == turns
    assert site.server.output.count("/join/") == 1


@pytest.mark.both_profiles
def test_sigterm_ends_every_process_cleanly(site):
    """The last test of this site."""
    for worker in site.workers:
        worker.wait_for_output("ready")
    assert {process.stop() for process in site.processes} == {0}
    for process in site.processes:
        assert "Traceback" not in process.output, process.output


def test_a_wrong_master_key_stops_start_up(make_user):
    make_user()
    words = refusal("serve", "--port", free_port(), RAGCHAT_MASTER_KEY=secrets.token_hex(32))
    assert "not the one that this store was made with" in words


def test_a_missing_master_key_stops_start_up_and_is_not_replaced(tmp_path):
    (tmp_path / "ragchat.sqlite3").write_text("A store that was made earlier.")
    settings = {"RAGCHAT_DATA_DIR": str(tmp_path), "RAGCHAT_MASTER_KEY": ""}
    assert "RAGCHAT_MASTER_KEY" in refusal("serve", "--port", free_port(), **settings)
    assert not (tmp_path / "master.key").exists()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1 port {port}" in refusal("serve", "--port", port)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"DATABASE_URL": "postgresql://127.0.0.1/x", "REDIS_URL": ""}, "REDIS_URL is missing"),
        ({"DATABASE_URL": "", "REDIS_URL": "redis://127.0.0.1"}, "DATABASE_URL is missing"),
        ({"RAGCHAT_RATE_LIMIT": "lots"}, "RAGCHAT_RATE_LIMIT must be"),
    ],
)
def test_a_bad_setting_is_named(settings, words):
    assert words in refusal("serve", "--port", free_port(), **settings)
