import uuid
from typing import Any

from django.db import models
from django.utils import timezone

from conversations.models import Conversation, Project, Turn
from ragchat.accounts.fields import EncryptedBytes, EncryptedText
from ragchat.accounts.models import User
from ragchat.inference.recipients import recipient_hosts

PROGRESS = "project"  # why an answer was shown the latest of its project's other conversations


class Consent(models.TextChoices):
    OFF = "off"
    PAUSED = "paused"  # what is stored stays, unused, and nothing is added
    REVIEW = "review"
    ON = "on"


class MemoryState(models.Model):
    """A person's choice, and the versions that caches check. Whoever changes memory locks it."""

    owner = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    consent = models.CharField(max_length=10, choices=Consent, default=Consent.OFF)
    chosen_at = models.DateTimeField(null=True)
    # The hosts that they have agreed to. Null until a choice from the first release is completed.
    recipients = models.JSONField(null=True, default=list)
    facts_version = models.BigIntegerField(default=0)
    # Entries are added in the order of their ids, so a cache that saw no removal loads only those.
    additions = models.BigIntegerField(default=0)
    removals = models.BigIntegerField(default=0)
    # Requests that wait to be confirmed: each {answer, everything, facts, turns}, by ids alone.
    to_forget = models.JSONField(default=list)

    @property
    def awaited_hosts(self) -> list[str]:
        """The new recipients for which memory is paused. Each process judges by its own."""
        is_wanted = self.consent in (Consent.REVIEW, Consent.ON)
        return sorted(recipient_hosts().difference(self.recipients or ())) if is_wanted else []

    @property
    def in_force(self) -> Consent:
        return Consent.PAUSED if self.awaited_hosts else Consent(self.consent)

    @property
    def is_active(self) -> bool:
        return self.in_force in (Consent.REVIEW, Consent.ON)

    def request_in(self, answer_id: uuid.UUID | None) -> dict[str, Any] | None:
        """The request to forget that this answer asked about, if it still waits."""
        return next((each for each in self.to_forget if each["answer"] == str(answer_id)), None)

    @property
    def has_chosen(self) -> bool:
        return self.chosen_at is not None and not self.awaited_hosts

    @property
    def why_paused(self) -> str:
        hosts = " and ".join(self.awaited_hosts)
        return hosts and f"Your memory is paused until you agree to its being sent to {hosts}."


class Learning(models.Model):
    """That a turn may be learned from. One said while memory was off has no such row."""

    class State(models.TextChoices):
        DUE = "due"
        DONE = "done"  # by the rules, as no model was connected
        READ = "read"
        MODEL_FAILED = "model_failed"  # it is tried again
        STOOD_IN = "stood_in"  # by the rules, as the model could not keep to the form
        PRIVATE = "private"  # read, and never to be recalled elsewhere
        FORGOTTEN = "forgotten"  # never to be learned from or recalled again

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="learning")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    consent = models.CharField(max_length=10, choices=Consent)  # as it was given for this turn
    state = models.CharField(max_length=12, choices=State, default=State.DUE, db_index=True)


class Fact(models.Model):
    """Whether it still holds is not stored: that follows from the other facts on its topic."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="facts")
    text = EncryptedText()
    topic = EncryptedText()
    value = EncryptedText()
    names = EncryptedText()  # one a line; empty unless a model gave them
    vector = EncryptedBytes(default=b"")  # float16
    embedder = models.CharField(max_length=200, default="")
    # Typed on the memory page, so it has no turn as its source, and says itself where it belongs.
    by_hand = models.BooleanField(default=False)
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+")
    approved = models.BooleanField()
    sensitive = models.BooleanField(default=False)
    core = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True, db_index=True)
    corrected_at = models.DateTimeField(null=True)  # so it was never true
    created_at = models.DateTimeField(default=timezone.now)


class FactSource(models.Model):
    fact = models.ForeignKey(Fact, models.CASCADE, related_name="sources")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="fact_sources")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    quote = EncryptedText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fact", "turn"], name="one_quote_a_turn")]


class Summary(models.Model):
    """It covers the branch from the conversation's start to `last_turn`."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="summary"
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    last_turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    text = EncryptedText()
    # The grounds of the answers that it drew on, and those for which it left answers out.
    grounds = models.JSONField(default=list)
    left_out = models.JSONField(default=list)
    after_memory = models.BooleanField(default=False)  # as one of those answers is


class RecallEntry(models.Model):
    """A turn's words and vector, which are searched in memory and so can stay encrypted."""

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="recall_entry")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    shared = models.BooleanField()  # whether other conversations may recall it, not just its own
    embedder = models.CharField(max_length=200)
    payload = EncryptedBytes()

    class Meta:
        indexes = [models.Index(fields=["owner", "id"])]


class UsedMemory(models.Model):
    """A fact, or a recalled turn, that an answer was shown."""

    answer = models.ForeignKey(Turn, models.CASCADE, related_name="used_memories")
    fact = models.ForeignKey(Fact, models.CASCADE, null=True, related_name="used_in")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="recalled_in")
    why = models.CharField(max_length=100)  # codes, joined by spaces
    used = models.BooleanField(default=True)  # the model marked it, or the answer repeats it
    spans = models.JSONField(default=list)  # the sentences that it marked, each a start and an end

    class Meta:
        ordering = ["id"]


class MemoryJob(models.Model):
    """That a conversation has turns to learn from, or may need its summary extended."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="+"
    )
    requested_at = models.DateTimeField(default=timezone.now, db_index=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.SmallIntegerField(default=0)
