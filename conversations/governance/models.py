import uuid

from django.db import models
from django.utils import timezone

from conversations.memory.models import Consent
from ragchat.accounts.fields import EncryptedText
from ragchat.accounts.models import User
from ragchat.audit.models import AuditEntry


class Wording(models.Model):
    """What people are told before they choose. It is never edited: the latest is in force."""

    text = models.TextField()
    published_at = models.DateTimeField(default=timezone.now)


class ConsentRecord(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="consents")
    choice = models.CharField(max_length=10, choices=Consent)
    wording = models.ForeignKey(Wording, models.PROTECT, related_name="+")
    recipients = models.JSONField(default=list)  # the hosts that this choice agreed to
    at = models.DateTimeField(default=timezone.now)


class Hold(models.Model):
    """A legal hold: nothing of this person's is destroyed while it lasts."""

    owner = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="hold")
    placed_at = models.DateTimeField(default=timezone.now)
    erase_account = models.BooleanField(default=False)  # asked for meanwhile


class HeldRow(models.Model):
    """A row that was deleted or redacted under a hold. Only an export reads this table."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="held_rows")
    table = models.CharField(max_length=100)  # a label, such as conversations.Turn
    content = EncryptedText()  # its columns, as a JSON object
    deleted_at = models.DateTimeField(default=timezone.now)


class Erasure(models.Model):
    """An erasure under way, by ids alone, so that a worker can finish it after a crash."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=30)
    # Not foreign keys: it outlives what it erases.
    owner_id = models.UUIDField(null=True)
    subject_id = models.UUIDField()
    actor_id = models.UUIDField(null=True)
    parts = models.JSONField(default=dict)  # further ids, by kind
    requested_at = models.DateTimeField(default=timezone.now)
    erased = models.JSONField(default=dict)  # the counts so far
    audit_entry = models.BigIntegerField(null=True)  # set once only the bytes are left to clear
    lease_until = models.DateTimeField(null=True)


class ErasureCheck(models.Model):
    """What a receipt adds to its audit entry, which is sealed before the check is made."""

    entry = models.OneToOneField(AuditEntry, models.CASCADE, primary_key=True, related_name="found")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    leftovers = models.JSONField(default=dict)
    remarks = models.JSONField(default=list)  # by their codes


class Retention(models.Model):
    """Days to keep each kind; null is for ever. The row with no owner is the organisation's."""

    owner = models.OneToOneField(User, models.PROTECT, null=True, related_name="+")
    conversations = models.PositiveIntegerField(null=True, blank=True)
    temporary_conversations = models.PositiveIntegerField(null=True, blank=True)
    facts = models.PositiveIntegerField(null=True, blank=True)
    traces = models.PositiveIntegerField(null=True, blank=True)
    audit_entries = models.PositiveIntegerField(null=True, blank=True)  # the organisation's only
    # The longer periods that were replaced, by kind. They stay in force until `applies_at`.
    earlier = models.JSONField(default=dict)
    applies_at = models.DateTimeField(null=True)

    @property
    def undoable(self) -> dict[str, int | None]:
        return self.earlier if self.applies_at and timezone.now() < self.applies_at else {}

    def in_force(self, kind: str) -> int | None:
        return self.undoable.get(kind, getattr(self, kind))


class Purge(models.Model):
    """One run of retention."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    scheduled = models.BooleanField()
    dry_run = models.BooleanField()
    erased = models.JSONField(default=dict)
    people_on_hold = models.IntegerField(default=0)


class Look(models.Model):
    """That an admin opened a person's content, and why. The person is shown it."""

    class What(models.TextChoices):
        CONTENT = "content", "All conversations and memory"
        CONVERSATIONS = "conversations", "All conversations"
        MEMORY = "memory", "All remembered facts"
        CONVERSATION = "conversation", "One conversation"
        FACTS = "facts", "Chosen facts, with the words that they came from"
        RATING = "rating", "One comment, with its question and answer"
        EXPORT = "export", "An export of everything"
        SIGHTING = "sighting", "The days on which you were given one document"

    owner = models.ForeignKey(User, models.PROTECT, related_name="looks")
    what = models.CharField(max_length=15, choices=What, default=What.CONTENT)
    ids = models.JSONField(default=list)  # of the conversation, the facts or the rating
    admin = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = EncryptedText()
    at = models.DateTimeField(default=timezone.now)


class Inquiry(models.Model):
    """Why an admin asked who was given a document, or which documents name somebody."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")  # the admin
    document_id = models.UUIDField(null=True)  # null for a name, which is not kept
    reason = EncryptedText()
    at = models.DateTimeField(default=timezone.now)


class LedgerMark(models.Model):
    """The one row that says how far this store has followed the ledger. A backup carries it."""

    at = models.DateTimeField(null=True)
