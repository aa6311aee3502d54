"""AES-GCM under a key per person.

A sealed value is a format byte, the owner's id, a 12-byte nonce, then ciphertext and tag.
"""

import os
import time
from collections.abc import Callable
from functools import lru_cache, partial
from uuid import UUID

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ragchat.accounts.models import User, UserKey
from ragchat.base.errors import Refusal, SignedOut
from ragchat.base.keys import derive, master_key

_FORMAT = b"\x01"
_HEADER_BYTES = 17
_NONCE_BYTES = 12
_KEY_CACHE_SECONDS = 60


class Sealed(bytes):
    """Marks bytes as encrypted, so that an encrypted column can refuse anything else."""


def create_key(user: User) -> None:
    """The audit entry of the same transaction stops a process whose master key was retired."""
    wrapped = _encrypt(_wrapping_cipher(master_key()), user.pk, AESGCM.generate_key(256))
    UserKey.objects.create(user=user, wrapped=wrapped)


def seal(owner_id: UUID, value: str | bytes) -> Sealed:
    plain = value.encode() if isinstance(value, str) else value
    return Sealed(_encrypt(_cipher_of(owner_id), owner_id, plain))


def unseal(sealed: bytes) -> bytes:
    return _decrypt(_cipher_of(UUID(bytes=sealed[1:_HEADER_BYTES])), sealed)


def unsealer(owner_id: UUID) -> Callable[[bytes], bytes]:
    """For many values of one person's, with one look for the key."""
    return partial(_decrypt, _cipher_of(owner_id))


def sealed_start(owner_id: UUID) -> bytes:
    """How all of a person's sealed values begin, and their wrapped key."""
    return _FORMAT + owner_id.bytes


def forget_keys() -> None:
    _cached_cipher.cache_clear()


def master_key_opens_user_keys() -> bool:
    key = UserKey.objects.first()
    try:
        if key:
            _decrypt(_wrapping_cipher(master_key()), bytes(key.wrapped))
    except InvalidTag:
        return False
    return True


def rewrap_user_keys(new_master: str) -> None:
    old, new = _wrapping_cipher(master_key()), _wrapping_cipher(new_master)
    for key in UserKey.objects.all():
        try:
            key.wrapped = _encrypt(new, key.pk, _decrypt(old, bytes(key.wrapped)))
        except InvalidTag:
            raise Refusal(f"The key of user {key.pk} is damaged, so nothing was changed.") from None
        key.save(update_fields=["wrapped"])


def _cipher_of(owner_id: UUID) -> AESGCM:
    # Other processes are not told of an erased key, so theirs stop working within a minute.
    return _cached_cipher(owner_id, int(time.monotonic() // _KEY_CACHE_SECONDS))


@lru_cache(maxsize=4096)
def _cached_cipher(owner_id: UUID, period: int) -> AESGCM:
    key = UserKey.objects.filter(pk=owner_id).first()
    if key is None:
        raise SignedOut("This account was deleted.")
    return AESGCM(_decrypt(_wrapping_cipher(master_key()), bytes(key.wrapped)))


def _wrapping_cipher(master: str) -> AESGCM:
    return AESGCM(derive(master, "user keys"))


def _encrypt(cipher: AESGCM, owner_id: UUID, plain: bytes) -> bytes:
    header, nonce = _FORMAT + owner_id.bytes, os.urandom(_NONCE_BYTES)
    return header + nonce + cipher.encrypt(nonce, plain, header)


def _decrypt(cipher: AESGCM, sealed: bytes) -> bytes:
    header, body = sealed[:_HEADER_BYTES], sealed[_HEADER_BYTES:]
    return cipher.decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], header)
