"""Asks every route, by every method, for one member's real objects."""

import re
import uuid

import pytest
from django.apps import apps
from django.utils import timezone

from conversations.assistants.models import Assistant, ModelProvider, Tool, ToolServer
from conversations.governance.access_reasons import start_look
from conversations.governance.models import Hold, Purge, Wording
from conversations.governance.policies import POLICIES
from conversations.models import Attachment, Import
from conversations.operations.pulses import note_worker
from ragchat.audit.log import record
from ragchat.audit.models import AuditEntry
from tests.support.routes import all_routes

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
# Ids of things that are no member's. Any other that a route takes must be added to `addresses`.
IMPERSONAL = ["secret", "group_id", "invitation_id", "collection_id", "document_id", "sent_id"]
IMPERSONAL += ["applicant_id", "admission_id", "request_id", "check_id", "verified_id", "feed_id"]


@pytest.fixture(autouse=True)
def worker(store):
    """Or the deep health check would fail, and rightly."""
    note_worker(timezone.now())


def add_files(subject):
    """Made directly, since no page of the walk needs them to have been read."""
    mine = {"owner": subject.user, "size": 1, "status": "failed"}
    name = {"conversation_id": subject.conversation, "defaults": {"filename": subject.marker}}
    return {
        "attachment_id": Attachment.objects.get_or_create(**mine, **name)[0].pk,
        "share_id": uuid.uuid4(),  # whoever has a link's own may read it, and no admin page has
        "provider_id": ModelProvider.objects.get_or_create(name="walked")[0].pk,
        "import_id": Import.objects.get_or_create(**mine)[0].pk,
    }


def addresses(subject):
    """Each route's address, and whether that names something of the subject's."""
    theirs = {
        "user_id": subject.user.pk,
        "token_id": subject.user.tokens.get().pk,
        "project_id": subject.project,
        "conversation_id": subject.conversation,
        "turn_id": subject.turns[1],
        "rating_id": subject.rating,
        "fact_id": subject.fact,
        **add_files(subject),
        "admin/accounts/user/": subject.user.pk,
        "admin/memory/fact/": subject.fact,
    }
    ids = theirs | dict.fromkeys(IMPERSONAL, uuid.uuid4())
    ids["entry_number"] = record("rating.erased", None, uuid.uuid4())
    ids["model"] = "ragchat"
    ids["purge_id"] = Purge.objects.create(scheduled=False, dry_run=True).pk
    ids["admin/governance/wording/"] = Wording.objects.first().pk
    server, _ = ToolServer.objects.get_or_create(name="walked")
    ids["admin/assistants/toolserver/"] = server.pk
    ids["admin/assistants/tool/"] = Tool.objects.get_or_create(server=server, name="walked")[0].pk
    ids["admin/assistants/assistant/"] = Assistant.objects.get_or_create(name="w", slug="w")[0].pk
    for route in all_routes():
        address, names = route, []
        for whole, name in re.findall(r"(<\w+:(\w+)>)", route):
            names.append(route.partition("<")[0] if name == "object_id" else name)
            address = address.replace(whole, str(ids[names[-1]]))
        yield f"/{address}", not theirs.keys().isdisjoint(names)


def rows_of(user):
    return {
        label: list(apps.get_model(label).objects.filter(**{policy.person: user.pk}).values())
        for label, policy in POLICIES.items()
        if policy.person
    }


def shown(response):
    return b"".join(response).decode(errors="replace")


@pytest.mark.parametrize("role", ["anonymous", "member", "staff"])
def test_nobody_else_sees_or_changes_anything_of_a_members(browse, make_user, subject, role):
    add_files(subject)
    before = rows_of(subject.user)
    for address, is_theirs in addresses(subject):
        # Afresh, since some routes sign out or erase whoever calls them.
        browser = browse(None if role == "anonymous" else make_user(role))
        for method in METHODS:
            response = getattr(browser, method.lower())(address)
            assert subject.marker not in shown(response), (method, address)
            assert response.status_code < 500, (method, address)
            to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
            if address.startswith("/admin/"):
                assert to_sign_in if role == "anonymous" else response.status_code == 403, address
            elif is_theirs:
                assert to_sign_in or response.status_code in (401, 403, 404, 405), (method, address)
    assert rows_of(subject.user) == before


def test_an_admin_who_gave_no_reason_sees_and_erases_nothing(browse, make_user, subject):
    said = subject.client.turns(subject.conversation)
    for address, is_theirs in addresses(subject):
        browser = browse(make_user("admin"))
        for method in METHODS:
            response = getattr(browser, method.lower())(address)
            assert subject.marker not in shown(response), (method, address)
            assert response.status_code < 500, (method, address)
            if address.startswith("/admin/"):
                assert response.status_code not in (401, 404) or address == "/admin/reason/"
                assert response.status_code != 403 or method != "GET", address
                assert not response.streaming or not is_theirs, address
            elif is_theirs and not address.startswith(("/people/", "/api/v1/people/")):
                assert response.status_code in (404, 405), (method, address)
    assert subject.client.turns(subject.conversation) == said
    assert subject.user.facts.count() == 1
    assert Hold.objects.filter(owner=subject.user).delete()[0] == 1  # which the walk placed


def test_the_same_walk_finds_the_content_for_its_owner(browse, subject):
    browser = browse(subject.user)
    showing = {each for each, _ in addresses(subject) if subject.marker in shown(browser.get(each))}
    assert showing >= {
        "/api/v1/conversations/",
        f"/api/v1/conversations/{subject.conversation}/turns/",
        f"/api/v1/conversations/{subject.conversation}/attachments/",
        "/api/v1/memories/",
        "/api/v1/projects/",
    }


def test_a_reason_opens_only_the_admin_and_every_page_with_content_is_logged(
    office, admin, subject
):
    start_look(subject.user, admin, "An access request", "content")
    start_look(subject.user, admin, "Feedback", "rating", [subject.rating])
    readings = AuditEntry.objects.filter(action="content.read", subject_id=subject.user.pk)
    showing = set()
    for address, _ in addresses(subject):
        before = readings.count()
        if subject.marker in shown(office.get(address)):
            showing.add(address)
            assert address.startswith("/admin/") and readings.count() == before + 1, address
    chat = f"{subject.page}conversations/{subject.conversation}/"
    comments = f"/admin/dashboard/comments/{subject.rating}/"
    assert showing >= {subject.page, chat, comments, "/admin/memory/fact/"}
