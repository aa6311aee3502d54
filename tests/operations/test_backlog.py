"""How long background work has waited."""

import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.governance.models import Erasure
from conversations.memory.models import MemoryJob
from conversations.models import Attachment, Conversation, Import
from conversations.operations.backlog import longest_wait
from conversations.operations.failures import retry_all
from knowledge.models import Collection, Feed
from ragchat.accounts.models import Letter

pytestmark = pytest.mark.both_profiles


def attachment(owner, **fields):
    chat = Conversation.objects.create(owner=owner)
    return chat.attachments.create(owner=owner, filename="a.txt", size=1, **fields)


def source(**fields):
    return Feed.objects.create(collection=Collection.objects.create(name="Synced"), **fields)


DATED = {
    "memory": lambda user: MemoryJob.objects.create(conversation=user.conversations.create()),
    "attachment": attachment,
    "import": lambda user: Import.objects.create(owner=user, size=1),
    "mail": lambda user: Letter.objects.create(kind=Letter.Kind.RESET, owner=user),
    "source": lambda user: source(wanted=True),
    "erasure": lambda user: Erasure.objects.create(subject_id=uuid.uuid4()),
}


def minutes_waited():
    return longest_wait() // timedelta(minutes=1)


@pytest.mark.parametrize("kind", DATED)
def test_a_job_waits_from_when_it_is_due(make_user, pass_time, kind):
    job = DATED[kind](make_user())
    pass_time(minutes=20)
    assert minutes_waited() == 20
    job.lease_until = timezone.now() + timedelta(hours=1)
    job.save()
    assert minutes_waited() == 0
    pass_time(minutes=63)
    assert minutes_waited() == 3


def test_a_scheduled_sync_waits_from_its_time(store, pass_time):
    source(every_minutes=60, synced_at=timezone.now())
    pass_time(minutes=59)
    assert minutes_waited() == 0
    pass_time(minutes=21)
    assert minutes_waited() == 20


def test_a_job_that_is_tried_again_waits_afresh(make_user, pass_time):
    admin = make_user("admin")
    attachment(admin, status="failed", attempts=4)
    Letter.objects.create(kind=Letter.Kind.RESET, owner=admin, state=Letter.State.FAILED)
    pass_time(days=1)
    retry_all(admin)
    assert Attachment.pending().exists() and minutes_waited() == 0
