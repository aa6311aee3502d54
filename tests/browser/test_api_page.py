from playwright.sync_api import expect

from tests.browser.test_accessibility import serious_faults


def test_the_account_page_leads_to_a_route_and_on_to_its_reply(visit, member):
    page = visit(member.server, member.user, "/account/")
    page.get_by_role("link", name="The API page").click()
    route = page.get_by_role("listitem").filter(has_text="Ask, and wait for the answer")
    route.locator("summary").click()
    expect(route.get_by_text("client_id")).to_be_visible()
    route.get_by_role("link", name="Turn", exact=True).click()
    expect(page.locator("#Turn")).to_be_in_viewport()
    assert not serious_faults(page)
