"""The real rclone program, against its own WebDAV server."""

import re

import pytest

from knowledge.models import Document, Feed
from knowledge.sources import feeds
from ragchat.base.errors import Forbidden, Refusal
from tests.sources.feeding import names, sync
from tests.support import jobs
from tests.support.browsing import signed_in, submit
from tests.support.fixtures import PASSWORD
from tests.support.sources import webdav, write
from tests.support.traces import files_holding, tables_holding


@pytest.fixture
def config(share, find_program):
    with webdav(find_program("rclone"), share) as section:
        yield section


def test_a_folder_of_a_remote_is_followed_whatever_its_files_are_called(config, share, add):
    odd = "--max-age {a,b} [1]* é.txt"
    write(share, {f"hr/{odd}": "Dogs are welcome.", "hr/.git/config.txt": "Hidden."})
    feed = add("remote", "hr", config=config, links="https://files.example/hr/")
    assert names() == [f"hr/{odd}", "hr/leave.txt", "hr/travel.txt"]
    leave = Document.objects.get(filename="hr/leave.txt")
    assert leave.address == "https://files.example/hr/leave.txt"
    assert sync(feed).counts == {"unchanged": 3}


def test_an_expired_credential_removes_nothing_and_a_new_one_mends_it(config, add, admin):
    feed = add("remote", "", config=config)
    feeds.change_feed(feed, admin, 0, config=config.replace("reader", "someone"))
    assert re.search("401|Unauthorized", sync(feed).problem)
    assert len(names()) == 3
    feeds.change_feed(feed, admin, 0, config=config)
    assert not sync(feed).problem


def test_a_credential_is_never_shown_logged_or_stored_in_the_clear(
    config, make_user, quoting_server
):
    secret = config.split()[-1]
    browser = signed_in(quoting_server, make_user("admin", PASSWORD))
    form = {"name": "Drive", "every_minutes": 0, "place": "missing", "config": config}
    pages = [
        submit(browser, "/documents/sources/?add=remote", **form | change)
        for change in ({"name": ""}, {"config": f"{config}{secret}"}, {})
    ]
    assert [each.status_code for each in pages] == [400, 400, 302]
    jobs.drain()
    pages.append(browser.get(f"/documents/sources/{Feed.objects.get().pk}/"))
    assert "rclone says" in pages[-1].text
    assert not [each for each in pages if secret in each.text]
    assert not tables_holding(secret)
    assert not files_holding(secret)


@pytest.mark.parametrize(
    "section",
    [
        "type = local",
        "type = alias\nremote = somewhere",
        "type = webdav\nbearer_token_command = true",
        "type = s3\nenv_auth = true",
        "type = drive\nservice_account_file = key.json",
        "url = nothing",
    ],
)
def test_a_remote_cannot_use_what_is_the_servers(store, admin, section):
    with pytest.raises(Refusal):
        feeds.add_feed(admin, "remote", "Drive", "", 0, config=section)


def test_staff_cannot_choose_or_change_a_remote(store, admin, staff):
    feed = feeds.add_feed(admin, "remote", "Drive", "", 0, config="type = memory")
    with pytest.raises(Forbidden):
        feeds.add_feed(staff.user, "remote", "Other", "", 0, config="type = memory")
    with pytest.raises(Forbidden):
        feeds.change_feed(feed, staff.user, 0, config="type = memory")


def test_a_missing_program_is_named(store, add, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "rclone program is not installed" in add("remote", "", config="type = memory").problem
