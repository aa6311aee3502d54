import zipfile

from playwright.sync_api import expect

from conversations.governance.access_reasons import start_look
from ragchat.accounts.models import User
from tests.admin.test_every_route import addresses
from tests.support.remembering import imported

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_admin_reviews_exports_and_erases_a_person(visit, quoting_server, admin, subject):
    imported(subject.client, MARKUP)
    page = visit(quoting_server, admin)
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_label("Find a person").fill(subject.user.username)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="People’s data")).to_be_visible()
    page.get_by_role("link", name=subject.user.username).click()
    expect(page.get_by_text("Conversations and memory are hidden")).to_be_visible()
    assert subject.marker not in page.content()

    page.get_by_label("Reason").fill("An access request")
    page.get_by_role("button", name="Show content").click()
    expect(page.locator("#facts")).to_contain_text(subject.marker)
    expect(page.locator("#consents")).to_contain_text("Memory: on")
    page.get_by_role("link", name="said").click()
    expect(page.locator(".message:target")).to_contain_text(subject.marker)
    page.go_back()
    page.get_by_role("link", name="Imported").click()
    expect(page.locator(".said")).to_have_text(MARKUP)
    page.go_back()

    page.get_by_role("button", name="Export").click()
    expect(page.get_by_text("this opens only: an export of everything")).to_be_visible()
    page.get_by_label("Reason").fill("To send it to them")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Now choose Export")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        exported = b"".join(map(archive.read, archive.namelist())).decode()
    assert subject.marker in exported and "An access request" in exported

    page.get_by_role("link", name="Erase account").click()
    expect(page.locator(".counts")).to_contain_text("Conversations2")
    assert User.objects.filter(pk=subject.user.pk).exists()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("The check for leftovers found none.")).to_be_visible()
    assert subject.client.get("me/").status_code == 401
    page.emulate_media(media="print")
    expect(page.get_by_role("complementary")).to_be_hidden()
    expect(page.get_by_text("user.erased")).to_be_visible()


def test_facts_are_shown_and_erased_in_bulk(visit, quoting_server, admin, subject):
    page = visit(quoting_server, admin, f"/admin/memory/fact/?q={subject.user.username}")

    def act(label):
        page.locator("#action-toggle").check()
        expect(page.get_by_text("1 of 1 selected")).to_be_visible()
        page.get_by_role("combobox").select_option(label=label)
        page.get_by_role("button", name="Go").click()

    act("Show, giving a reason…")
    page.get_by_label("Reason").fill("A review")
    page.keyboard.press("Enter")
    expect(page.locator("q")).to_contain_text(subject.marker)
    act("Erase…")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="Receipt")).to_be_visible()
    assert not subject.user.facts.exists()


def test_a_hold_is_placed_only_once_confirmed(visit, quoting_server, admin, make_user):
    page = visit(quoting_server, admin, f"/admin/accounts/user/{make_user().pk}/")
    page.get_by_role("button", name="Place a hold").click()
    page.get_by_role("dialog").get_by_role("button", name="Place a hold").click()
    page.get_by_role("link", name="Lift the hold").click()
    page.get_by_role("button", name="Lift the hold").click()
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_role("button", name="Place a hold")).to_be_visible()


def test_every_page_fits_a_phone_and_keeps_to_the_policy(visit, quoting_server, admin, subject):
    start_look(subject.user, admin, "A review", "content")
    page = visit(quoting_server, admin, "/admin/", viewport={"width": 360, "height": 740})
    seen = 0
    for address in [each for each, _ in addresses(subject) if each.startswith("/admin/")]:
        response = page.request.get(address)
        if response.ok and response.headers["content-type"].startswith("text/html"):
            page.goto(address)
            seen += 1
            fits = "main => main.scrollWidth <= main.clientWidth && main.clientWidth <= 360"
            assert page.get_by_role("main").evaluate(fits), address
    assert seen > 12
    page.get_by_label("Open the sidebar").click()
    page.get_by_role("link", name="Memory review").click()
    expect(page.get_by_role("heading", name="Memory review")).to_be_visible()
