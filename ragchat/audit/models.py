from typing import Any, NoReturn

from django.db import models


class AppendOnly(Exception):
    def __init__(self) -> None:
        super().__init__("An audit entry cannot be changed, and only retention removes one.")


class AuditEntry(models.Model):
    """Who did what to which object. It holds ids and counts, never names or content."""

    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField()
    action = models.CharField(max_length=50)
    # Not foreign keys: an entry outlives the person and the object.
    actor_id = models.UUIDField(null=True, db_index=True)
    subject_id = models.UUIDField(null=True, db_index=True)
    details = models.JSONField(default=dict)
    seal = models.CharField(max_length=64)

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise AppendOnly
        super().save(force_insert=True)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise AppendOnly


class AuditHead(models.Model):
    """The one row that names the two ends of the log. Writers take turns by locking it."""

    number = models.BigIntegerField(default=0)
    seal = models.CharField(max_length=64, default="")
    # The last entry that retention removed, and a seal over those two values.
    purged_number = models.BigIntegerField(default=0)
    purged_seal = models.CharField(max_length=64, default="")
    anchor = models.CharField(max_length=64, default="")
    key_fingerprint = models.CharField(max_length=64, default="")  # of the store's master key


class RetiredKey(models.Model):
    """The key that sealed the entries up to `last_number`, wrapped by today's master key."""

    last_number = models.BigIntegerField(primary_key=True)
    wrapped = models.BinaryField()


class Store(models.Model):
    """The one row by which a store knows its own folders, and how far its ledger has got."""

    ledger_id = models.CharField(max_length=32)  # the data folder is marked with it too
    ledger_dir = models.TextField()
    data_dir = models.TextField()
    bucket = models.TextField()  # where the uploads are, if not in the data folder
    ledger_bytes = models.BigIntegerField()  # a ledger with fewer is an old copy
    noted_at = models.DateTimeField(null=True)  # the last change of access that the store has
    is_restoring = models.BooleanField(default=False)  # so access is not yet what it should be
