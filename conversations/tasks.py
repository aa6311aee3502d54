from contextlib import suppress
from datetime import timedelta

from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from conversations.answering.answers import fail_abandoned
from conversations.governance.erasure import erase
from conversations.models import Conversation, Turn
from ragchat.accounts.models import Invitation
from ragchat.base.errors import NotFound

TEMPORARY_LIFETIME = timedelta(days=1)


@shared_task
def fail_abandoned_answers() -> None:
    fail_abandoned(Turn.objects.all())


@shared_task
def erase_expired() -> None:
    now = timezone.now()
    idle = Conversation.objects.filter(temporary=True, updated_at__lt=now - TEMPORARY_LIFETIME)
    for conversation in idle:
        with suppress(NotFound):
            erase(conversation, None)
    Invitation.objects.filter(expires_at__lt=now).delete()
    SessionStore.clear_expired()
