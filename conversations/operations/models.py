import uuid

from django.db import models
from django.utils import timezone

from ragchat.inference.recipients import host_of


class ModelConnection(models.Model):
    """The chat model that an admin connected. There is one row at most."""

    ROLE = "chat model"

    base_url = models.CharField(max_length=500)
    model = models.CharField(max_length=200, default="")
    wrapped_key = models.BinaryField(default=b"")
    context_tokens = models.IntegerField(null=True)
    model_class = models.CharField(max_length=10, default="")  # empty, it follows the context
    connected_at = models.DateTimeField(default=timezone.now)


class Transcriber(models.Model):
    """What dictation runs on. There is one row at most, and it is a job while it is fetched."""

    class State(models.TextChoices):
        FETCHING = "fetching"
        READY = "ready"
        FAILED = "failed"

    ROLE = "transcription server"

    base_url = models.CharField(max_length=500, default="")  # empty for a local Whisper
    model = models.CharField(max_length=500)
    wrapped_key = models.BinaryField(default=b"")
    state = models.CharField(max_length=8, choices=State)
    error = models.TextField(default="")
    attempts = models.IntegerField(default=0)
    lease_until = models.DateTimeField(null=True)

    @classmethod
    def pending(cls) -> "models.QuerySet[Transcriber]":
        return cls.objects.filter(state=cls.State.FETCHING)

    @property
    def recipient(self) -> str:
        """The host that hears recordings. It is empty if they stay on this server."""
        return host_of(self.base_url)


class Experiment(models.Model):
    """An A/B test."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100)
    tunings = models.JSONField()  # by arm, the fields of a `Tuning`
    running = models.BooleanField(default=True)
    started_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["running"], condition=models.Q(running=True), name="one_running_experiment"
            )
        ]


class Tally(models.Model):
    """Counts over everybody's answers. No person or answer can be found from one."""

    class Span(models.TextChoices):
        HOUR = "hour"
        DAY = "day"
        EVER = "ever"

    span = models.CharField(max_length=4, choices=Span)
    start = models.DateTimeField()
    counts = models.JSONField(default=dict)
    most_jobs = models.IntegerField(default=0)  # the longest backlog that was seen

    class Meta:
        constraints = [models.UniqueConstraint(fields=["span", "start"], name="one_tally_a_span")]


class Pulse(models.Model):
    """When a worker was last heard of, or a scheduled job last ran."""

    SCHEDULE = "schedule"

    name = models.CharField(max_length=300, primary_key=True)  # a worker's host and process
    since = models.DateTimeField(default=timezone.now)
    at = models.DateTimeField(default=timezone.now)
    stuck_jobs = models.IntegerField(default=0)
