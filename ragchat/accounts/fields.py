from typing import TYPE_CHECKING, Any, Generic, TypeVar

from django.db import models

from ragchat.accounts.encryption import Sealed, seal, unseal

T = TypeVar("T")

if TYPE_CHECKING:
    _Field = models.Field[T, T]
else:

    class _Field(models.Field, Generic[T]):
        pass


class _Encrypted(_Field[T]):
    """A value stored under the key of the row's `owner`.

    `QuerySet.update` has no row to ask for its owner, so it takes `seal(owner_id, value)`.
    """

    def get_internal_type(self) -> str:
        return "BinaryField"

    def pre_save(self, model_instance: Any, add: bool) -> Sealed:
        return seal(model_instance.owner_id, getattr(model_instance, self.attname))

    def get_prep_value(self, value: object) -> bytes:
        if not isinstance(value, Sealed):
            raise TypeError(
                f"{self.name} is encrypted: it takes sealed text and cannot be queried."
            )
        return bytes(value)


class EncryptedText(_Encrypted[str]):
    def from_db_value(self, value: bytes | None, *context: object) -> str | None:
        return None if value is None else unseal(bytes(value)).decode()


class EncryptedBytes(_Encrypted[bytes]):
    def from_db_value(self, value: bytes | None, *context: object) -> bytes | None:
        return None if value is None else unseal(bytes(value))
