from django.db import models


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


class AuditHead(models.Model):
    """The one row that names the last entry. Writers take turns by locking it."""

    number = models.BigIntegerField(default=0)
    seal = models.CharField(max_length=64, default="")
