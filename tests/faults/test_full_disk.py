"""An embedded store on a small file system of its own."""

import subprocess
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest

from tests.faults.checks import (
    QUESTION,
    REFUNDS,
    WHOLE,
    begin_answer,
    check_settled,
    new_token,
    passages_of,
    rules,
    said,
)
from tests.support.clients import Client, expect, joined
from tests.support.processes import Server, run_ragchat
from tests.support.services import wait_until

pytestmark = pytest.mark.slow

LEASE_SECONDS = 4


@pytest.fixture(scope="module")
def site(tmp_path_factory, scripted_model):
    disk = tmp_path_factory.mktemp("disk")
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted")
    settings = {
        "RAGCHAT_DATA_DIR": str(disk / "data"),
        "RAGCHAT_LEASE_SECONDS": str(LEASE_SECONDS),
        "OPENAI_BASE_URL": scripted_model.url,
    }
    try:
        with Server(**settings) as server:
            admin = Client(server, new_token("admin", "admin", settings))
            assert admin.add("refunds.txt", REFUNDS)["status"] == "ready"
            yield SimpleNamespace(disk=disk, admin=admin, settings=settings)
    finally:
        subprocess.run(["umount", disk], check=True)


@contextmanager
def full(site, spare_bytes=0):
    # Erasing empties SQLite's log, in whose old space it could go on writing.
    expect(site.admin.delete(f"conversations/{site.admin.start()}/"))
    filler = site.disk / "filler"
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(2**20))
        file.truncate(file.tell() - spare_bytes)
    try:
        yield
    finally:
        filler.unlink()


def test_a_full_disk_refuses_new_questions_and_loses_none(site, model):
    admin = site.admin
    under_way, refused = admin.start(), admin.start()
    with admin.socket(under_way) as socket, admin.socket(refused) as other:
        _, release = begin_answer(socket, model)
        with full(site):
            release.set()
            assert "disk is full" in expect(admin.try_asking(refused, QUESTION), 507)["detail"]
            other.send("ask", content=QUESTION)
            assert other.receive()["code"] == "disk_full"
            assert admin.turns(under_way)[0]["content"] == QUESTION
            assert admin.search(QUESTION)[0]["text"] == REFUNDS
            assert admin.delete(f"conversations/{refused}/").status_code == 507
        assert joined(socket.until("done"), "1 2 3 ") == WHOLE
    admin.ask(refused, QUESTION)
    assert said(admin, under_way) == [(QUESTION, "complete"), (WHOLE, "complete")]
    assert said(admin, refused) == [(QUESTION, "complete"), ("Hello there.", "complete")]


def test_half_an_upload_is_not_left_on_the_disk(site):
    files = set(site.disk.glob("data/uploads/*"))
    with full(site, spare_bytes=200_000):
        assert site.admin.upload("large.txt", "word " * 200_000).status_code == 507
        assert set(site.disk.glob("data/uploads/*")) == files


def test_a_document_waits_for_room(site):
    admin = site.admin
    with full(site, spare_bytes=400_000):
        document = expect(admin.upload("rules.md", rules(320)), 202)["id"]
        wait_until(lambda: "could not be indexed" in admin.server.output)
        assert expect(admin.get(f"documents/{document}/"))["status"] == "pending"
    assert admin.settled(document)["status"] == "ready"
    check_settled(admin)
    assert passages_of(admin, document) == 320
    assert run_ragchat("audit", "verify", **site.settings).returncode == 0
