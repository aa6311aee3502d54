import io

import pyotp
from PIL import Image
from playwright.sync_api import expect

from ragchat.accounts.groups import create_group
from ragchat.accounts.second_factors import has_factor
from tests.browser.chat_page import press
from tests.browser.test_accessibility import serious_faults
from tests.support.fixtures import PASSWORD
from tests.support.mailbox import smtp_server, text_of
from tests.support.services import wait_until

WELCOME = "Ask about any of our policies."
NEW_PASSWORD = "one that I will remember"


def check(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    assert not serious_faults(page)


def upload(page, label, name, content):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def choose_password(page, label, password):
    page.get_by_label(label, exact=True).fill(password)
    page.get_by_label("The same password again").fill(password)
    page.keyboard.press("Enter")


def set_up(office, mailbox):
    Image.new("RGB", (300, 150), "teal").save(logo := io.BytesIO(), "JPEG")
    office.get_by_label("Name", exact=True).fill("Harbour & Söhne")
    office.get_by_label("Welcome text").fill(WELCOME)
    upload(office, "Logo", "logo.jpg", logo.getvalue())
    press(office, "Save")
    check(office, "Saved.")
    office.goto("/admin/mail/")
    office.get_by_label("SMTP server").fill("127.0.0.1")
    office.get_by_label("Encryption").select_option("none")
    office.get_by_label("Port", exact=True).fill(str(mailbox.port))
    office.get_by_label("Send from").fill("chat@example.org")
    press(office, "Save")
    office.get_by_label("Send a test to").fill("it@example.org")
    press(office, "Send a test")
    check(office, "The mail server took the test")


def invite_200(office, mailbox):
    rows = ["Email;Role;Groups", *(f"p{n}@example.org;Staff;Büro" for n in range(200)), "oops;;"]
    office.goto("/people/")
    office.get_by_role("link", name="Invite by email").click()
    check(office, "From a spreadsheet")
    upload(office, "CSV file", "people.csv", "\r\n".join(rows).encode("cp1252"))
    press(office, "Preview")
    check(office, "Row 202: oops")
    press(office, "Send 200 invitations")
    check(office, "200 invitations are being sent")
    wait_until(lambda: len(mailbox.messages) == 201, what="the invitations")
    assert len({mailbox.link(f"p{n}@example.org") for n in range(200)}) == 200


def test_200_are_invited_and_one_joins_resets_the_password_and_adds_a_second_factor(
    visit, quoting_server, admin
):
    group, address = create_group("Büro", admin), "p7@example.org"
    office = visit(quoting_server, admin, "/admin/organisation/")
    with smtp_server() as mailbox:
        set_up(office, mailbox)
        invite_200(office, mailbox)
        assert WELCOME in text_of(mailbox.to(address)[0])

        page = visit(quoting_server, path=mailbox.link(address))
        check(page, WELCOME)
        page.get_by_label("Username").fill("pat")
        choose_password(page, "Password", PASSWORD)
        check(page, "Add a document to begin")
        pat = group.members.get(email=address, role="staff")

        page = visit(quoting_server, path="/sign-in/")
        page.get_by_role("link", name="Forgot your password?").click()
        check(page, "Send link")
        page.get_by_label("Email address").fill(address)
        page.keyboard.press("Enter")
        check(page, "Check your email")
        wait_until(lambda: len(mailbox.to(address)) == 2, what="the reset link")
        page.goto(link := mailbox.link(address))
        check(page, "Choose a new password")
        choose_password(page, "New password", NEW_PASSWORD)
        check(page, "Your password is changed")
        page.goto(link)
        check(page, "This link no longer works")
        page.get_by_role("link", name="Back to sign in").click()
        check(page, WELCOME)
        page.get_by_label("Username").fill("pat")
        page.get_by_label("Password").fill(NEW_PASSWORD)
        press(page, "Sign in")
        expect(page.get_by_text("Add a document to begin")).to_be_visible()

        page.goto("/account/")
        check(page, "Your password was reset with a mailed link")
        page.get_by_role("link", name="Change your address").click()
        check(page, "A new address is sent a link")
        page.get_by_label("Email address").fill("pat@example.net")
        page.get_by_label("Confirm that it is you").fill(NEW_PASSWORD)
        press(page, "Change address")
        wait_until(lambda: mailbox.to("pat@example.net"), what="the confirming link")
        page.goto(mailbox.link("pat@example.net"))
        check(page, "Use this address")
        press(page, "Use this address")
        expect(page.get_by_text("Your address is pat@example.net")).to_be_visible()

        page.goto("/account/two-factor/")
        app = pyotp.TOTP(page.locator("#setup-key").inner_text().replace(" ", ""))
        page.get_by_label("Code from the app").fill(app.now())
        page.get_by_label("Your password").fill(NEW_PASSWORD)
        page.keyboard.press("Enter")
        check(page, "Recovery codes")
        assert has_factor(pat)

        office.goto(f"/people/{pat.pk}/recovery/")
        press(office, "Make a reset link")
        check(office, "Give this link to them alone")
