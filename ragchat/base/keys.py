"""The master key, and the keys derived from it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from ragchat.base.files import writing_whole

MIN_KEY_LENGTH = 32
_NONCE_BYTES = 12


def master_key_file() -> Path:
    return Path(settings.DATA_DIR) / "master.key"


def new_master_key() -> str:
    return secrets.token_urlsafe(32)


def write_key_file(path: Path, key: str) -> None:
    with writing_whole(path) as file:
        file.write(f"{key}\n".encode())


def read_key_file(path: Path) -> str:
    try:
        key = path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        key = ""
    if len(key) < MIN_KEY_LENGTH or "\n" in key:
        raise ImproperlyConfigured(
            f"{path} must hold a master key: one line of {MIN_KEY_LENGTH} or more characters."
        )
    return key


@cache
def master_key() -> str:
    key: str = settings.MASTER_KEY
    if not key and settings.EMBEDDED:
        if not master_key_file().exists():
            raise ImproperlyConfigured(
                f"The master key is missing. Put {master_key_file()} back, or set "
                "RAGCHAT_MASTER_KEY to its contents: conversations cannot be read without it."
            )
        key = read_key_file(master_key_file())
    if len(key) < MIN_KEY_LENGTH:
        raise ImproperlyConfigured(
            f"RAGCHAT_MASTER_KEY must be set to {MIN_KEY_LENGTH} or more random characters. "
            "Make one with: openssl rand -hex 32"
        )
    return key


@contextmanager
def using_master_key(key: str) -> Iterator[None]:
    """For a command with one thread, while it moves the store from one key to another."""
    configured, settings.MASTER_KEY = settings.MASTER_KEY, key
    master_key.cache_clear()
    try:
        yield
    finally:
        settings.MASTER_KEY = configured
        master_key.cache_clear()


def derived_key(purpose: str) -> bytes:
    return derive(master_key(), purpose)


@cache
def derive(master: str, purpose: str) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=purpose.encode()).derive(master.encode())


def fingerprint(master: str) -> str:
    """Tells one master key from another, and opens nothing."""
    return derive(master, "fingerprint").hex()


def wrap(master: str, purpose: str, secret: bytes) -> bytes:
    """For a secret of the store's own. Whatever is kept so needs a line in `backup.rotation`."""
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(derive(master, purpose)).encrypt(nonce, secret, None)


def unwrap(master: str, purpose: str, wrapped: bytes) -> bytes:
    nonce, body = wrapped[:_NONCE_BYTES], wrapped[_NONCE_BYTES:]
    return AESGCM(derive(master, purpose)).decrypt(nonce, body, None)


def signing_key() -> str:
    return derived_key("django signing").hex()
