"""Changes the master key. It only wraps other keys, so no conversation is encrypted again.

The database changes in one transaction. A key that is kept in the data folder is written beside
the old one before that, and takes its place afterwards, if need be at the next start.
"""

from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction

from conversations.assistants.servers import rewrap_tool_tokens
from conversations.governance.erasure.leftovers import scrub
from conversations.operations.connection import rewrap_model_key
from knowledge.sources.remotes import rewrap_remotes
from ragchat.accounts.encryption import rewrap_user_keys
from ragchat.accounts.mail_server import rewrap_mail_password
from ragchat.audit.log import lock_head, record
from ragchat.audit.models import AuditHead
from ragchat.audit.seals import retire_key
from ragchat.backup.schema import has_table
from ragchat.base.errors import Refusal
from ragchat.base.files import sync_folder
from ragchat.base.keys import (
    fingerprint,
    master_key,
    master_key_file,
    read_key_file,
    using_master_key,
    write_key_file,
)
from ragchat.base.locks import unhurried


def rewrap(head: AuditHead, new_key: str) -> None:
    """Everything that is stored under the master key has a line here. A restore uses it too."""
    rewrap_user_keys(new_key)
    rewrap_tool_tokens(new_key)
    rewrap_model_key(new_key)
    rewrap_remotes(new_key)
    rewrap_mail_password(new_key)
    retire_key(head, new_key)


def rotate(new_key: str) -> None:
    if new_key == master_key():
        raise Refusal("The new key is the same as the present one.")
    if not settings.MASTER_KEY:
        write_key_file(_next_key_file(), new_key)
    with unhurried(), transaction.atomic(durable=True):
        rewrap(lock_head(), new_key)
        Session.objects.all().delete()  # they are signed with the old key
        with using_master_key(new_key):
            record("store.key_rotated", None, None)
    settle_key_file()
    scrub(rebuild=True)  # SQLite's files still have the old wrappings


def settle_key_file() -> None:
    """Ends a rotation whichever way its transaction went. A key in doubt is never removed."""
    upcoming = _next_key_file()
    if upcoming.exists() and has_table(AuditHead):
        in_force = AuditHead.objects.values_list("key_fingerprint", flat=True).first()
        old_key = read_key_file(master_key_file()) if master_key_file().exists() else None
        if in_force == fingerprint(read_key_file(upcoming)):
            if old_key:
                write_key_file(retired_key_file(old_key), old_key)
            upcoming.replace(master_key_file())
            sync_folder(upcoming.parent)
        elif old_key and in_force == fingerprint(old_key):
            upcoming.unlink()
    master_key.cache_clear()


def retired_key_file(key: str) -> Path:
    """Kept, since the backups made so far cannot be restored without it."""
    return master_key_file().with_name(f"master.key.old-{fingerprint(key)[:8]}")


def _next_key_file() -> Path:
    return master_key_file().with_name("master.key.next")
