import uuid

from django.db import models
from django.utils import timezone

from knowledge.models import Collection
from ragchat.accounts.fields import EncryptedText
from ragchat.accounts.models import User
from ragchat.inference.providers import DEFAULT_PROVIDER_ID

DEFAULT_ASSISTANT_ID = uuid.UUID("00000000-0000-4000-8000-000000000002")


class ToolServer(models.Model):
    """An MCP server, reached over HTTP."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.SlugField(max_length=20, unique=True)
    url = models.CharField(max_length=500)
    wrapped_token = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return self.name


class Tool(models.Model):
    """As its server described it when an admin last asked, so it cannot change unseen."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    server = models.ForeignKey(ToolServer, models.CASCADE, related_name="tools")
    name = models.CharField(max_length=128)
    description = models.TextField(default="")
    parameters = models.JSONField(default=dict)
    safe = models.BooleanField(default=False)  # whether it may run without the person's approval

    class Meta:
        ordering = ["server__name", "name"]
        constraints = [models.UniqueConstraint(fields=["server", "name"], name="one_tool_a_name")]

    def __str__(self) -> str:
        return f"{self.server}: {self.name}"


class ModelProvider(models.Model):
    """A server of chat models. The default's row has only its rules, and no address."""

    ROLE = "provider"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=60, unique=True)
    base_url = models.CharField(max_length=500, default="")
    model = models.CharField(max_length=200, default="")
    wrapped_key = models.BinaryField(default=b"")
    context_tokens = models.IntegerField(null=True)
    model_class = models.CharField(max_length=10, default="")  # empty, it follows the context
    stand_in = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    does_background = models.BooleanField(default=False)
    gets_memory = models.BooleanField(default=False)
    kept_collections = models.ManyToManyField(Collection, related_name="+")

    class Meta:
        ordering = ["base_url", "name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_default(self) -> bool:
        return self.pk == DEFAULT_PROVIDER_ID


class Assistant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=60, unique=True)
    slug = models.SlugField(max_length=60, unique=True)  # its name as a model, for other programs
    description = models.CharField(max_length=200, blank=True)
    instructions = models.TextField(blank=True)
    # Null for the default.
    provider = models.ForeignKey(
        ModelProvider, models.SET_NULL, null=True, blank=True, related_name="assistants"
    )
    model = models.CharField(max_length=200, blank=True)
    rewrite_prompt = models.TextField(blank=True)
    starters = models.TextField(blank=True)  # one question a line
    general_knowledge = models.BooleanField(default=False)
    # Not inferred from having collections, or deleting the last of them would widen it to all.
    is_narrowed = models.BooleanField(default=False)
    collections = models.ManyToManyField(Collection, blank=True, related_name="+")
    has_tools = models.BooleanField(default=False)  # spares each turn a query
    tools = models.ManyToManyField(Tool, blank=True, related_name="+")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_default(self) -> bool:
        return self.pk == DEFAULT_ASSISTANT_ID


class Step(models.Model):
    """One call of a tool, made on the way to an answer."""

    class Status(models.TextChoices):
        WAITING = "waiting"  # for the person's approval
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        DENIED = "denied"

    OPEN = (Status.WAITING, Status.RUNNING)

    answer = models.ForeignKey("conversations.Turn", models.CASCADE, related_name="steps")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    number = models.SmallIntegerField()
    server = models.CharField(max_length=20, default="")  # empty for ragchat's own searches
    tool = models.CharField(max_length=128)
    arguments = EncryptedText()  # a JSON object
    result = EncryptedText(default="")
    status = models.CharField(max_length=10, choices=Status)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["answer", "number"], name="step_numbers_differ")
        ]
