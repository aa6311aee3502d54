"""An admin, their browser, and a member for them to look at."""

from types import SimpleNamespace

import pytest
from django.test import Client

from tests.support.clients import expect
from tests.support.traces import new_marker


@pytest.fixture
def make_subject(make_client):
    """A member whose title, question, fact, project and comment all hold one marker."""
    from conversations.models import Rating
    from conversations.operations.counting import count_answers
    from tests.support.remembering import consent, facts, tell

    def make():
        client, marker = consent(make_client()), new_marker()
        project = expect(client.post("projects/", json={"name": marker}), 201)["id"]
        conversation = tell(client, f"Remember that my boat is called {marker}", project=project)
        (fact,) = facts(client)
        assert marker in fact["text"]
        turns = [turn["id"] for turn in client.turns(conversation)]
        expect(client.rate(conversation, turns[1], helpful=False, comment=marker))
        while count_answers():  # or a job would mark its trace while a test compares rows
            pass
        return SimpleNamespace(
            client=client,
            user=client.user,
            marker=marker,
            project=project,
            conversation=conversation,
            turns=turns,
            rating=Rating.objects.get(answer=turns[1]).pk,
            fact=fact["id"],
            page=f"/admin/accounts/user/{client.user.pk}/",
        )

    return make


@pytest.fixture
def subject(make_subject):
    return make_subject()


@pytest.fixture
def admin(make_user):
    return make_user("admin")


@pytest.fixture
def browse(store):
    """A browser inside this process, signed in as `user` if there is one."""

    def open_browser(user=None, **options):
        browser = Client(headers={"host": "localhost"}, **options)
        if user:
            browser.force_login(user)
        return browser

    return open_browser


@pytest.fixture
def office(browse, admin):
    """The admin's browser. Whatever is done in it, Django's own log stays empty."""
    from django.contrib.admin.models import LogEntry

    yield browse(admin)
    assert not LogEntry.objects.exists()
