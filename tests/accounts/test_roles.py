import re
import uuid

import pytest
from django.utils import timezone

from conversations.operations.pulses import note_worker
from ragchat.accounts.second_factors import require
from tests.support.routes import all_routes

ROLES = ["nobody", "member", "staff", "admin"]
LEAST_ROLE = {
    "GET healthz": "nobody",
    "GET healthz/deep": "nobody",
    "POST api/v1/status/retry/": "admin",
    "GET metrics": "nobody",  # it has a token of its own
    "GET sign-in/": "nobody",
    "POST sign-out/": "nobody",
    "POST sign-in/code/": "nobody",
    "GET sso/": "nobody",
    "GET sso/callback/": "nobody",
    "POST sso/link/": "member",
    "GET join/ID/": "nobody",
    "GET reset/": "nobody",
    "GET reset/ID/": "nobody",
    "GET logo.png": "nobody",
    "POST account/email/": "member",
    "POST account/email/ID/": "member",
    "POST account/notices/": "member",
    "POST people/ID/recovery/": "admin",
    "POST people/ID/reset-link/": "admin",
    "POST people/invite/": "admin",
    "POST people/invite/preview/": "admin",
    "POST people/invite/send/": "admin",
    "GET ": "member",
    "GET c/ID/": "member",
    "GET memory/": "member",
    "GET privacy/": "member",
    "GET privacy/receipts/": "member",
    "GET privacy/receipts/ID/": "member",
    "GET privacy/receipt/": "nobody",
    "GET api/v1/me/export/": "member",
    "POST api/v1/me/import/": "member",
    "GET api/v1/me/retention/": "member",
    "PUT api/v1/me/retention/": "member",
    "GET account/": "member",
    "POST account/password/": "member",
    "POST account/two-factor/": "member",
    "POST account/tokens/": "member",
    "POST account/tokens/ID/revoke/": "member",
    "GET documents/": "staff",
    "GET documents/collections/": "staff",
    "GET documents/search/": "staff",
    "POST documents/sources/": "staff",
    "POST documents/sources/ID/": "staff",
    "POST documents/sources/ID/do/": "staff",
    "GET library/": "member",
    "GET library/ID/": "member",
    "POST library/choose/": "member",
    "POST api/v1/documents/retry/": "staff",
    "GET gaps/": "staff",
    "POST gaps/handle/": "staff",
    "GET verified/": "staff",
    "POST verified/new/": "staff",
    "POST verified/ID/": "staff",
    "POST checks/": "staff",
    "POST checks/run/": "staff",
    "POST checks/ID/delete/": "staff",
    "POST documents/upkeep/": "staff",
    "PATCH api/v1/documents/": "staff",
    "GET api/v1/verified-answers/": "staff",
    "POST api/v1/verified-answers/": "staff",
    "GET api/v1/verified-answers/ID/": "staff",
    "PATCH api/v1/verified-answers/ID/": "staff",
    "GET api/v1/checks/": "staff",
    "POST api/v1/checks/": "staff",
    "POST api/v1/checks/run/": "staff",
    "DELETE api/v1/checks/ID/": "staff",
    "POST api/v1/conversations/ID/turns/ID/report/": "member",
    "GET people/": "admin",
    "POST people/": "admin",
    "POST people/ID/access/": "admin",
    "POST people/invitations/ID/withdraw/": "admin",
    "POST people/asking/ID/admit/": "admin",
    "POST people/asking/ID/refuse/": "admin",
    "POST people/admissions/": "admin",
    "POST people/admissions/everyone/": "admin",
    "POST people/admissions/ID/end/": "admin",
    "POST people/groups/": "admin",
    "POST people/groups/ID/delete/": "admin",
    "POST people/groups/ID/members/": "admin",
    "POST people/groups/ID/members/ID/remove/": "admin",
    "POST people/two-factor/": "admin",
    "POST people/ID/two-factor/clear/": "admin",
    "GET api/v1/people/": "admin",
    "GET api/v1/people/ID/": "admin",
    "PATCH api/v1/people/ID/": "admin",
    "DELETE api/v1/people/ID/two-factor/": "admin",
    "POST api/v1/groups/": "admin",
    "GET api/v1/groups/ID/": "admin",
    "DELETE api/v1/groups/ID/": "admin",
    "PUT api/v1/groups/ID/members/ID/": "admin",
    "DELETE api/v1/groups/ID/members/ID/": "admin",
    "GET developers/": "member",
    "GET api/v1/schema/": "nobody",
    "GET v1/models": "member",
    "GET v1/models/ID": "member",
    "POST v1/chat/completions": "member",
    "POST v1/responses": "member",
    "POST mcp": "member",
    "GET api/v1/status/": "admin",
    "GET api/v1/me/": "member",
    "DELETE api/v1/me/?preview=maybe": "member",
    "POST api/v1/search/": "member",
    "POST api/v1/transcriptions/": "member",
    "GET api/v1/documents/": "member",
    "POST api/v1/documents/": "staff",
    "GET api/v1/documents/ID/": "member",
    "DELETE api/v1/documents/ID/": "staff",
    "POST api/v1/documents/ID/retry/": "staff",
    "PATCH api/v1/documents/ID/": "staff",
    "POST api/v1/documents/ID/replace/": "staff",
    "GET api/v1/documents/ID/passages/": "member",
    "GET api/v1/documents/ID/file/": "member",
    "DELETE api/v1/documents/ID/outdated-answers/": "staff",
    "GET api/v1/documents/ID/withholding/": "staff",
    "GET api/v1/collections/ID/withholding/": "staff",
    "GET api/v1/collections/ID/dependents/": "staff",
    "GET api/v1/documents/progress/": "staff",
    "GET api/v1/tags/": "member",
    "GET api/v1/groups/": "staff",
    "GET api/v1/collections/": "member",
    "POST api/v1/collections/": "staff",
    "GET api/v1/collections/ID/": "member",
    "PATCH api/v1/collections/ID/": "staff",
    "DELETE api/v1/collections/ID/": "staff",
    "GET api/v1/gaps/": "staff",
    "GET api/v1/gaps/questions/": "staff",
    "PATCH api/v1/gaps/questions/ID/": "staff",
    "GET api/v1/conversations/": "member",
    "POST api/v1/conversations/": "member",
    "GET api/v1/conversations/ID/": "member",
    "PATCH api/v1/conversations/ID/": "member",
    "DELETE api/v1/conversations/ID/": "member",
    "POST api/v1/conversations/ID/stop/": "member",
    "GET api/v1/conversations/ID/turns/": "member",
    "POST api/v1/conversations/ID/turns/": "member",
    "DELETE api/v1/conversations/ID/turns/": "member",
    "DELETE api/v1/conversations/ID/turns/ID/": "member",
    "POST api/v1/conversations/ID/turns/ID/retry/": "member",
    "PUT api/v1/conversations/ID/turns/ID/rating/": "member",
    "DELETE api/v1/conversations/ID/turns/ID/rating/": "member",
    "POST api/v1/conversations/ID/turns/ID/edit/": "member",
    "POST api/v1/conversations/ID/turns/ID/show/": "member",
    "GET api/v1/conversations/ID/turns/ID/source/": "member",
    "GET api/v1/conversations/ID/turns/ID/copy/": "member",
    "GET api/v1/conversations/ID/turns/ID/docx/": "member",
    "GET api/v1/conversations/ID/turns/ID/csv/": "member",
    "GET api/v1/conversations/ID/markdown/": "member",
    "POST api/v1/conversations/ID/turns/ID/send/": "member",
    "DELETE api/v1/conversations/ID/turns/ID/send/": "member",
    "GET api/v1/conversations/ID/turns/ID/trace/": "member",
    "POST api/v1/conversations/ID/turns/ID/approval/": "member",
    "GET api/v1/conversations/ID/attachments/": "member",
    "POST api/v1/conversations/ID/attachments/": "member",
    "GET api/v1/conversations/ID/attachments/ID/": "member",
    "DELETE api/v1/conversations/ID/attachments/ID/": "member",
    "POST api/v1/conversations/ID/attachments/ID/move/": "member",
    "GET api/v1/projects/ID/attachments/": "member",
    "POST api/v1/projects/ID/attachments/": "member",
    "GET api/v1/projects/ID/attachments/ID/": "member",
    "DELETE api/v1/projects/ID/attachments/ID/": "member",
    "GET api/v1/pictures/ID/": "member",
    "GET api/v1/conversations/ID/shares/": "member",
    "POST api/v1/conversations/ID/shares/": "member",
    "GET api/v1/shares/ID/": "member",
    "DELETE api/v1/shares/ID/": "member",
    "GET p/ID/": "member",
    "POST c/ID/share/": "member",
    "POST c/ID/share/revoke/": "member",
    "GET shared/ID/": "member",
    "GET api/v1/me/imports/": "member",
    "GET api/v1/me/imports/ID/": "member",
    "GET api/v1/assistants/": "member",
    "GET api/v1/me/consent/": "member",
    "PUT api/v1/me/consent/": "member",
    "POST api/v1/me/learn/": "member",
    "GET api/v1/memories/": "member",
    "POST api/v1/memories/": "member",
    "DELETE api/v1/memories/": "member",
    "POST api/v1/memories/search/": "member",
    "POST api/v1/memories/preview/": "member",
    "GET api/v1/memories/requests/": "member",
    "POST api/v1/memories/requests/ID/": "member",
    "POST api/v1/me/learn/again/": "member",
    "GET api/v1/memories/ID/": "member",
    "PATCH api/v1/memories/ID/": "member",
    "DELETE api/v1/memories/ID/": "member",
    "GET api/v1/projects/": "member",
    "POST api/v1/projects/": "member",
    "GET api/v1/projects/ID/": "member",
    "PATCH api/v1/projects/ID/": "member",
    "DELETE api/v1/projects/ID/": "member",
    "POST api/v1/conversations/import/": "member",
    "GET api/v1/conversations/search/": "member",
}


def test_every_route_has_a_least_role():
    """Those of the admin are all for admins, which tests/admin/test_every_route.py checks."""
    listed = {request.split(" ")[1].split("?")[0] for request in LEAST_ROLE}
    routes = {re.sub("<.*?>", "ID", route) for route in all_routes()}
    assert listed == {route for route in routes if not route.startswith("admin/")}


@pytest.mark.parametrize("role", ROLES)
def test_a_role_reaches_its_routes_and_no_others(browse, make_user, role):
    note_worker(timezone.now())  # or the deep health check would fail, and rightly
    user = None if role == "nobody" else make_user(role)
    for request, least in LEAST_ROLE.items():
        method, route = request.split(" ")
        some_id = "1" if "receipts" in route else str(uuid.uuid4())
        response = browse(user).generic(method, "/" + route.replace("ID", some_id))
        sent_to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
        refused = sent_to_sign_in or response.status_code in (401, 403)
        assert refused == (ROLES.index(role) < ROLES.index(least)), request
        assert response.status_code < 500 and response.status_code != 405, request


def test_without_a_required_factor_even_an_admin_reaches_only_its_page(browse, make_user):
    user = make_user("admin")
    require("everyone", user)
    browser = browse(user)
    needing = [request for request, least in LEAST_ROLE.items() if least != "nobody"]
    needing += [f"GET {route}" for route in all_routes() if route.startswith("admin/")]
    needing.remove("POST account/two-factor/")
    for request in needing:
        method, route = re.sub("<int:.*?>|(?<=receipts/)ID", "1", request).split(" ")
        response = browser.generic(method, "/" + re.sub("ID|<.*?>", str(uuid.uuid4()), route))
        if route.startswith(("api/", "v1/", "mcp")):
            assert response.status_code == 403 and "Two-factor" in response.text, request
        else:
            assert response.get("Location") == "/account/two-factor/", request
    assert "requires it" in browser.get("/account/two-factor/").text


def test_a_cookie_alone_changes_nothing(browse, make_user):
    user = make_user()
    browser = browse(user, enforce_csrf_checks=True)
    assert browser.post("/api/v1/conversations/").status_code == 403
    assert browser.post("/account/tokens/", {"name": "forged"}).status_code == 403
    assert (user.conversations.count(), user.tokens.count()) == (0, 0)
