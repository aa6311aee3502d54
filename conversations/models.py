import re
import uuid
from typing import Self

from django.db import models
from django.utils import timezone

from knowledge.models import Document, Passage
from ragchat.accounts.fields import EncryptedBytes, EncryptedText
from ragchat.accounts.models import User

PIECE_BYTES = 2**18  # a file is stored in pieces, so that no row is large


class Project(models.Model):
    """A person's own group of conversations, with the files and instructions that they share."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="projects")
    name = EncryptedText()
    instructions = EncryptedText(default="")
    # Its conversations then remember only each other, and no other remembers them.
    own_memory = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def visible_to(self, user: User) -> "ConversationQuerySet":
        return self.filter(owner=user)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="conversations")
    title = EncryptedText(default="")
    # The question that the title was taken from; null if the person chose the title.
    titled_from = models.ForeignKey("Turn", models.SET_NULL, null=True, related_name="+")
    # The last turn of the branch that is shown.
    head = models.ForeignKey("Turn", models.SET_NULL, null=True, related_name="+")
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="conversations")
    # The one that answers next; null for the default.
    assistant = models.ForeignKey(
        "assistants.Assistant", models.SET_NULL, null=True, related_name="+"
    )
    limited_to = models.JSONField(
        default=list
    )  # the ids of documents and collections; empty for all
    temporary = models.BooleanField(default=False)
    kept_out_of_memory = models.BooleanField(default=False)  # as it was where it was imported from
    # Its own or its project's. It outlasts the files, since later answers may repeat them.
    had_attachments = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["owner", "-updated_at"])]

    @property
    def feeds_memory(self) -> bool:
        return not (self.temporary or self.kept_out_of_memory)


class Turn(models.Model):
    """One message. Parents make a conversation a tree, and a parent has the lower number."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    class Status(models.TextChoices):
        STREAMING = "streaming"
        COMPLETE = "complete"
        STOPPED = "stopped"
        FAILED = "failed"

    class Mode(models.TextChoices):
        """Who worded an answer."""

        MODEL = "model"
        QUOTED = "quoted"
        FIXED = "fixed"
        RECALLED = "recalled"  # quoted from the person's memory
        CLARIFYING = "clarifying"  # the product asks what was meant

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.PROTECT, related_name="turns")
    owner = models.ForeignKey(User, models.PROTECT, related_name="turns")
    # Erasure hands a turn's children to its parent; the database refuses a dangling one.
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    number = models.IntegerField()
    # That it is not on the way to its conversation's head. Stored, so that memory need not walk.
    off_branch = models.BooleanField(default=False)
    role = models.CharField(max_length=10, choices=Role)
    content = EncryptedText(default="")
    status = models.CharField(max_length=10, choices=Status, default=Status.COMPLETE)
    mode = models.CharField(max_length=10, choices=Mode, default="")
    model = models.CharField(max_length=200, default="")  # the chat model that wrote it
    assistant = models.ForeignKey(
        "assistants.Assistant", models.SET_NULL, null=True, related_name="+"
    )
    general_knowledge = models.BooleanField(default=False)  # whether it rests on no source
    has_steps = models.BooleanField(default=False)  # spares the other turns a query
    # That it drew on its owner's memory. It outlasts the links, which go when a memory expires.
    used_memory = models.BooleanField(db_default=False, default=False)
    # That it did, or was shown an earlier answer of which this is true, and so may repeat it.
    after_memory = models.BooleanField(db_default=False, default=False)
    declined = models.BooleanField(default=False)
    notice = models.TextField(default="")  # the product's own words on how the answer went
    client_key = models.CharField(max_length=64, default="")  # a digest of the client's id for it
    # The spans, each a start and an end, that its owner had forgotten: no prompt gets them.
    forgotten = models.JSONField(default=list)
    doubts = models.JSONField(default=list)  # each a `history.checking.doubts.Doubt`
    stop_requested = models.BooleanField(default=False)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    # Not stored: `history.standing` works them out as a turn is read.
    outdated = withheld = False

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conversation", "number"], name="turn_numbers_differ"),
            models.UniqueConstraint(
                fields=["conversation"],
                condition=models.Q(status="streaming"),
                name="one_streaming_answer",
            ),
            models.UniqueConstraint(
                fields=["conversation", "client_key"],
                condition=~models.Q(client_key=""),
                name="one_question_a_client_id",
            ),
        ]


def without_forgotten(content: str, spans: list[list[int]]) -> str:
    for start, end in spans:
        content = content[:start] + "\0" * (end - start) + content[end:]
    text = re.sub("\0+", "…", content) if spans else content
    return text if not spans or re.search(r"\w", text) else ""


class ImportedTurn(models.Model):
    """What another product knew of a turn."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="imported")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    external_id = EncryptedText(default="")
    speaker = EncryptedText(default="")


class Tombstone(models.Model):
    """The id of an imported row that was deleted, so that the next import does not undo that."""

    id = models.UUIDField(primary_key=True)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")


class Job(models.Model):
    """Work that a worker claims under a lease."""

    class Status(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING, db_index=True)
    progress = models.SmallIntegerField(default=0)
    attempts = models.SmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @classmethod
    def pending(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(status=cls.Status.PENDING).order_by("created_at")


class Attachment(Job):
    """A file that only its own conversation searches, or those of its project."""

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, null=True, related_name="attachments"
    )
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="attachments")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    filename = EncryptedText()
    title = EncryptedText(default="")
    size = models.IntegerField()
    error = EncryptedText(default="")
    warning = EncryptedText(default="")
    embedder = models.CharField(max_length=200, default="")
    is_picture = models.BooleanField(default=False)  # spares the other files a query

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(conversation=None) ^ models.Q(project=None),
                name="attachment_has_one_holder",
            )
        ]


class Picture(models.Model):
    """An attached picture as a model is given it: a small JPEG, with no metadata."""

    attachment = models.OneToOneField(
        Attachment, models.CASCADE, primary_key=True, related_name="picture"
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    content = EncryptedBytes()


class AttachmentPiece(models.Model):
    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="pieces")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    number = models.IntegerField()
    content = EncryptedBytes()


class AttachmentPassage(models.Model):
    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="passages")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    position = models.IntegerField()
    page = models.IntegerField(null=True)
    heading = EncryptedText(default="")
    text = EncryptedText()
    terms = EncryptedText()
    vector = EncryptedBytes()  # float16


class Share(models.Model):
    """A link to some of a conversation. It holds no words, so what is erased leaves it at once."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="shares")
    owner = models.ForeignKey(User, models.PROTECT, related_name="shares")
    turns = models.JSONField()  # the ids of those that its owner was shown
    grounds = models.JSONField()  # by turn, as they were, so that no erasure lets more be read
    files = models.JSONField()  # the ids of the attached files that they included
    created_at = models.DateTimeField(default=timezone.now)


class Import(Job):
    """An export of another product's on its way in. Its report holds places and counts only."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="imports")
    size = models.IntegerField()
    brings_back = models.BooleanField(default=False)  # what was deleted here
    items_done = models.IntegerField(default=0)
    counts = models.JSONField(default=dict)
    problems = models.JSONField(default=list)
    error = models.TextField(default="")


class ImportPiece(models.Model):
    job = models.ForeignKey(Import, models.CASCADE, related_name="pieces", db_index=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    number = models.IntegerField()
    content = EncryptedBytes()

    class Meta:
        indexes = [models.Index(fields=["job", "number"])]


class Source(models.Model):
    """A passage that went into an answer, as it read then: its document may be replaced since."""

    answer = models.ForeignKey(Turn, models.CASCADE, related_name="sources")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    number = models.SmallIntegerField()
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    attachment = models.ForeignKey(Attachment, models.CASCADE, null=True, related_name="+")
    revision = models.IntegerField(default=0)  # its document's
    passage = models.ForeignKey(Passage, models.SET_NULL, null=True, related_name="+")
    page = models.IntegerField(null=True)
    heading = EncryptedText(default="")
    text = EncryptedText()
    cited = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["answer", "number"], name="source_numbers_differ"),
            models.CheckConstraint(
                condition=models.Q(document=None) ^ models.Q(attachment=None),
                name="source_has_one_origin",
            ),
        ]

    @property
    def filename(self) -> str:
        origin = self.document or self.attachment
        assert origin is not None
        return origin.filename


class Basis(models.Model):
    """That an answer rests on a document as it then was, or on an attached file.

    Until it has ended and can be read, an answer rests on all that it was shown.
    """

    answer = models.ForeignKey(Turn, models.CASCADE, related_name="bases")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    attachment = models.ForeignKey(Attachment, models.CASCADE, null=True, related_name="+")
    revision = models.IntegerField(default=0)


class UsedTurn(models.Model):
    """An earlier turn that went into an answer."""

    answer = models.ForeignKey(Turn, models.CASCADE, related_name="used_turns")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="used_in")


class Trace(models.Model):
    """How an answer came about. `figures` holds numbers, ids and codes, never words."""

    answer = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="trace")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    query = EncryptedText(default="")
    figures = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    counted = models.BooleanField(db_default=False)  # whether it is in the dashboard's tallies

    class Meta:
        indexes = [
            models.Index(
                fields=["created_at"], condition=models.Q(counted=False), name="traces_to_count"
            )
        ]


class SentQuestion(models.Model):
    """A question that its asker lets staff read: as it stands in the turn, or in a report."""

    # Its own id, so that staff learn none of a conversation's.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    question = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    answer = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    handled = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class Report(models.Model):
    """All that staff get of an answer that was reported, as its asker worded it."""

    sent = models.OneToOneField(
        SentQuestion, models.CASCADE, primary_key=True, related_name="report"
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    question = EncryptedText()
    answer = EncryptedText(default="")
    comment = EncryptedText(default="")
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")


class TeamReply(models.Model):
    sent = models.OneToOneField(
        SentQuestion, models.CASCADE, primary_key=True, related_name="reply"
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")  # the asker
    text = EncryptedText()
    seen = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)


class AnswerCheck(models.Model):
    """A question that staff keep, and how its answer last did. The answer itself is not kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    question = models.TextField()
    words = models.JSONField(default=list)  # each must be in the answer
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")  # cited
    created_at = models.DateTimeField(default=timezone.now)
    setup = models.CharField(max_length=64, default="")  # a digest of the models of its last run
    problem = models.TextField(default="")
    checked_at = models.DateTimeField(null=True)
    passed_at = models.DateTimeField(null=True)
    attempts = models.SmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)


class Participant(models.Model):
    """A person's counts in an A/B test, which may well last longer than its traces."""

    experiment = models.ForeignKey(
        "operations.Experiment", models.CASCADE, related_name="participants"
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    arm = models.CharField(max_length=1)
    answers = models.IntegerField(default=0)
    declined = models.IntegerField(default=0)

    class Meta:
        app_label = "operations"  # it is declared here, below export and erasure
        constraints = [
            models.UniqueConstraint(fields=["experiment", "owner"], name="one_arm_a_person")
        ]


class Rating(models.Model):
    # Its own id, so that replaying the erasure of one rating cannot take a later one.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    answer = models.OneToOneField(Turn, models.CASCADE, related_name="rating")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    helpful = models.BooleanField()
    comment = EncryptedText(default="")
    has_comment = models.BooleanField(default=False)
    # Copied from the answer's trace, which expires.
    experiment = models.ForeignKey(
        "operations.Experiment", models.SET_NULL, null=True, related_name="ratings"
    )
    arm = models.CharField(max_length=1, default="")
    rated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        app_label = "operations"  # it is declared here, below export and erasure
        indexes = [models.Index(fields=["rated_at", "helpful", "has_comment"])]
