"""Rows that sort alike are each listed once."""

import pytest
from django.utils import timezone

from conversations.models import Conversation
from ragchat.base.paging import in_one_order
from tests.support.clients import expect

pytestmark = pytest.mark.both_profiles


def made_at_once(user, count):
    made = Conversation.objects.bulk_create(Conversation(owner=user) for _ in range(count))
    user.conversations.update(updated_at=timezone.now())
    return sorted(str(each.pk) for each in made)


def walk(client, address):
    for _ in range(40):
        page = expect(client.get(address))
        yield [each["id"] for each in page["results"]]
        if not (address := page["next"]):
            return


def test_conversations_with_one_timestamp(member):
    made = made_at_once(member.user, 3000)
    assert sorted(each for page in walk(member, "conversations/") for each in page) == made


def test_a_list_that_runs_forwards(member):
    projects = member.user.projects
    made = projects.bulk_create(projects.model(owner=member.user, name="Roof") for _ in range(1300))
    projects.update(created_at=timezone.now())
    listed = [each for page in walk(member, "projects/") for each in page]
    assert sorted(listed) == sorted(str(each.pk) for each in made)


def test_deleting_each_page_as_it_comes_skips_nothing(member):
    made_at_once(member.user, 250)
    for page in walk(member, "conversations/"):
        member.user.conversations.filter(pk__in=page).delete()
    assert not member.user.conversations.exists()


def test_another_lists_cursor_is_refused(member):
    made_at_once(member.user, 101)
    after = expect(member.get("conversations/"))["next"].replace("conversations", "projects")
    assert "cursor" in expect(member.get(after), 400)["detail"]


def test_numbered_pages_have_one_order(member):
    made = made_at_once(member.user, 50)
    rows = in_one_order(member.user.conversations.order_by("-updated_at"))
    assert [str(each.pk) for each in rows] == made
