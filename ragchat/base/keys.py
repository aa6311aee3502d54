"""The master key, and the keys derived from it."""

import os
import secrets
import tempfile
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

MIN_KEY_LENGTH = 32


def master_key_file() -> Path:
    return Path(settings.DATA_DIR) / "master.key"


def create_master_key_file() -> None:
    """Readable by the owner only, and never left half written."""
    with tempfile.NamedTemporaryFile("w", dir=settings.DATA_DIR, delete=False) as draft:
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).rename(master_key_file())


def master_key() -> str:
    key: str = settings.MASTER_KEY
    if not key and settings.EMBEDDED:
        if not master_key_file().exists():
            raise ImproperlyConfigured(
                f"The master key is missing. Put {master_key_file()} back, or set "
                "RAGCHAT_MASTER_KEY to its contents: conversations cannot be read without it."
            )
        key = master_key_file().read_text().strip()
    if len(key) < MIN_KEY_LENGTH:
        raise ImproperlyConfigured(
            f"RAGCHAT_MASTER_KEY must be set to {MIN_KEY_LENGTH} or more random characters. "
            "Make one with: openssl rand -hex 32"
        )
    return key


@cache
def derived_key(purpose: str) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=purpose.encode()).derive(master_key().encode())


def signing_key() -> str:
    return derived_key("django signing").hex()
