"""A source of each kind, from its form to its outage, and the Library that members see."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from knowledge.models import Document, Feed
from tests.browser.chat_page import ChatPage
from tests.browser.test_accessibility import serious_faults
from tests.browser.test_correcting import press
from tests.support.services import wait_until
from tests.support.sources import FILES, webdav, website, write


@pytest.fixture
def server(real_servers, tmp_path_factory):
    roots = str(tmp_path_factory.getbasetemp())
    allowed = {"RAGCHAT_SOURCE_ROOTS": roots, "RAGCHAT_CRAWL_NETWORKS": "127.0.0.1"}
    real_servers.stop()  # another server would take the syncs, and allow none of this
    yield real_servers.server("sources", **allowed)
    real_servers.stop()


@pytest.fixture
def quoting_server(server):
    return server


def synced(page):
    expect(page.get_by_role("button", name="Sync now")).to_be_enabled(timeout=30_000)
    wait_until(lambda: not Document.objects.filter(status="pending").exists())
    return page.locator("main")


@pytest.mark.parametrize("kind", ["folder", "website", "remote"])
def test_answers_follow_a_source_and_outlast_its_outage(
    kind, visit, server, admin, member, tmp_path, find_program
):
    share = write(tmp_path / "share", FILES)
    page = visit(server, admin, f"/documents/sources/?add={kind}")

    def answer(question):
        chat = ChatPage(visit(server, member.user))
        chat.ask(question)
        return chat

    with ExitStack() as source:
        page.get_by_label("Name", exact=True).fill("Share")
        if kind == "folder":
            page.get_by_label("Folder", exact=True).fill(str(share))
            source.callback(share.rename, tmp_path / "unmounted")
        elif kind == "website":
            page.get_by_label("Address").fill(source.enter_context(website(share)).url)
        else:
            config = source.enter_context(webdav(find_program("rclone"), share))
            page.get_by_label("rclone configuration").fill(config)
        assert not serious_faults(page)
        press(page, "Add and sync")
        expect(synced(page)).to_contain_text("3 added")
        assert not member.search("apples")
        assert not serious_faults(page)
        page.get_by_label("Everyone with an account").check()
        press(page, "Choose these readers")
        expect(page.get_by_role("button", name="Choose these readers")).to_be_hidden()
        expect(answer("What does a crate of apples cost?").text).to_contain_text("14 euros")

        write(
            share, {"prices.txt": "A crate of apples costs 190 euros.", "pets.txt": "Dogs are in."}
        )
        (share / "hr/leave.txt").rename(share / "parents.txt")
        (share / "hr/travel.txt").unlink()
        press(page, "Sync now")
        for change in ("added", "replaced", "moved", "removed"):
            expect(synced(page)).to_contain_text(f"1 {change}")
        expect(answer("What does a crate of apples cost?").text).to_contain_text("190 euros")
        expect(answer("How long is parental leave?").answer).to_contain_text("parents.txt")
        assert "Dogs" in str(member.search("dogs"))
        assert "Train" not in str(member.search("train tickets"))

    press(page, "Sync now")
    expect(synced(page).get_by_role("alert")).to_contain_text("Nothing was removed")
    expect(answer("What does a crate of apples cost?").text).to_contain_text("190 euros")
    page.goto("/documents/sources/")
    expect(page.locator("main")).to_contain_text(Feed.objects.get().problem)


def test_a_member_finds_a_document_reads_it_and_asks_about_it_alone(visit, member, add_documents):
    add_documents(FILES | {"oslo.txt": "Parental leave in Oslo lasts 49 weeks."})
    page = visit(member.server, member.user)
    press(page, "Library", "link")
    page.get_by_label("Search names and text").fill("parental leave")
    press(page, "Search")
    expect(page.get_by_role("list", name="Documents").get_by_role("link")).to_have_count(2)
    assert not serious_faults(page)
    press(page, "oslo.txt", "link")
    expect(page.locator(".reading")).to_contain_text("49 weeks")
    assert not serious_faults(page)
    press(page, "Ask about this")
    chat = ChatPage(page)
    chat.ask("How long does parental leave last?")
    expect(chat.text).to_contain_text("49 weeks")
    expect(chat.text).not_to_contain_text("12 weeks")
    page.get_by_role("link", name="Limited to").click()
    page.get_by_label("Choose oslo.txt").uncheck()
    press(page, "Back to the chat")
    expect(chat.text).to_contain_text("49 weeks")
    expect(page.get_by_role("link", name="Limited to")).to_be_hidden()
