"""Forms and cookies, without a browser."""

import re

from tests.support.clients import http_client
from tests.support.fixtures import PASSWORD


def visitor(server):
    return http_client(server)


def submit(browser, page, action=None, /, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(page).text)[1]
    return browser.post(action or page, data={"csrfmiddlewaretoken": token, **fields})


def signed_in(server, user):
    browser = visitor(server)
    response = submit(browser, "/sign-in/", username=user.username, password=PASSWORD)
    assert response.status_code == 302, response.text
    return browser


def cookie_headers(browser, origin=None):
    cookie = f"ragchat_session={browser.cookies['ragchat_session']}"
    return {"Cookie": cookie, "Origin": origin or str(browser.base_url).rstrip("/")}


def hidden_fields(response, prefix):
    return dict(re.findall(rf'type="hidden" name="({prefix}[\w-]*)" value="(.*?)"', response.text))
