import time

import pyotp
from playwright.sync_api import expect

from ragchat.accounts.second_factors import require
from tests.browser.test_accessibility import serious_faults
from tests.support.fixtures import PASSWORD


def sign_in(page, user):
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def test_a_person_adds_a_required_factor_and_signs_in_with_it(visit, quoting_server, make_user):
    user = make_user("admin", PASSWORD)
    require("everyone", user)
    page = visit(quoting_server)
    sign_in(page, user)
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    faults = serious_faults(page)
    app = pyotp.TOTP(page.locator("#setup-key").inner_text().replace(" ", ""))
    page.get_by_label("Code from the app").fill(app.now())
    page.get_by_label("Your password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Recovery codes")).to_be_visible()
    assert len(page.locator("#secret").inner_text().splitlines()) == 10
    faults |= serious_faults(page)

    page = visit(quoting_server, path="/account/two-factor/")
    sign_in(page, user)
    expect(page.get_by_label("Code")).to_be_focused()
    faults |= serious_faults(page)
    page.keyboard.type(app.at(time.time() + 30))
    page.keyboard.press("Enter")
    expect(page.get_by_text("recovery codes left: 10")).to_be_visible()
    assert not faults | serious_faults(page)
