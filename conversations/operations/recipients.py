"""The recipients of memories that only the store, or a worker, knows of."""

from contextlib import suppress

from django.conf import settings
from django.core.cache import cache
from redis import RedisError

from conversations.assistants.models import Assistant
from conversations.memory.models import MemoryState
from conversations.operations.models import ModelConnection
from ragchat.audit.access import note
from ragchat.audit.models import AuditEntry
from ragchat.inference.recipients import Recipient, host_of, named_in_settings, recipients

_OF_WORKERS = "worker-recipients"


def tool_recipients() -> list[Recipient]:
    """A model can put a memory into a call, and nobody approves the call of a safe tool."""
    urls = Assistant.objects.filter(tools__safe=True).values_list("tools__server__url", flat=True)
    return [Recipient(host_of(url), "outside tool") for url in set(urls)]


def announce_worker_recipients() -> None:
    """A worker may reach a model by another address, and nobody could agree to one not shown."""
    with suppress(RedisError):
        cache.set(_OF_WORKERS, named_in_settings(), settings.LEASE_SECONDS * 3)


def worker_recipients() -> list[Recipient]:
    with suppress(RedisError):
        return list(cache.get(_OF_WORKERS, []))
    return []


def complete_earlier_consent() -> None:
    """The first release recorded no recipients. Its choices are taken to cover those now in use,
    except a chat model that an admin is known to have connected afterwards."""
    earlier = MemoryState.objects.filter(recipients__isnull=True)
    if not (owner_ids := list(earlier.values_list("pk", flat=True))):
        return
    if not settings.CHAT and (stored := ModelConnection.objects.first()):
        host = host_of(stored.base_url)
        entries = AuditEntry.objects.filter(action="model.connected")
        times = [each.at for each in entries if host_of(each.details["address"]) == host]
        others = {each.host for each in recipients() if each != (host, "chat model")}
        unasked = earlier.exclude(chosen_at__gte=min([stored.connected_at, *times]))
        unasked.update(recipients=sorted(others))
    earlier.update(recipients=sorted({each.host for each in recipients()}))
    note(MemoryState, *owner_ids)
