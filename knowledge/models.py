import unicodedata
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from django.db import models
from django.utils import timezone

from knowledge.fields import VectorField
from ragchat.accounts.models import Group, Role, User
from ragchat.base.subqueries import keys_of
from ragchat.base.text import clean_line

DEFAULT_COLLECTION_ID = uuid.UUID("00000000-0000-4000-8000-000000000001")


@dataclass(frozen=True)
class Reader:
    """All of a person that `visible_to` looks at, for a query that is prepared."""

    pk: uuid.UUID
    is_staff: bool
    is_active: bool

    @classmethod
    def of(cls, user: User) -> "Reader":
        return cls(user.pk, user.is_staff, user.is_active)


class CollectionQuerySet(models.QuerySet["Collection"]):
    def visible_to(self, user: User | Reader) -> "CollectionQuerySet":
        if not user.is_active:
            return self.filter(pk__isnull=True)  # unlike none(), this has SQL to give an index
        if user.is_staff:
            return self.all()
        return self.open_to_member(user.pk)

    def open_to_member(self, user_id: uuid.UUID) -> "CollectionQuerySet":
        granted = Grant.objects.filter(group__members=user_id).values("collection")
        return self.filter(models.Q(restricted=False) | models.Q(pk__in=granted))


class Collection(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100, unique=True)
    # Not inferred from having groups, or deleting the last of them would open it.
    restricted = models.BooleanField(default=False)
    groups: "models.ManyToManyField[Group, Grant]" = models.ManyToManyField(
        Group, through="Grant", related_name="collections"
    )

    objects = CollectionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(id=DEFAULT_COLLECTION_ID, restricted=True),
                name="default_collection_is_open",
            )
        ]

    @property
    def is_default(self) -> bool:
        return self.pk == DEFAULT_COLLECTION_ID


class Grant(models.Model):
    """Lets a group read a restricted collection."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "group"], name="granted_once")]


@keys_of
def _open_collections(user_id: uuid.UUID) -> CollectionQuerySet:
    return Collection.objects.open_to_member(user_id)


@keys_of
def _closed_answers(user_id: uuid.UUID) -> "VerifiedQuerySet":
    """A verified answer has no reader whom the document that it is based on has not."""
    collections = Collection.objects.open_to_member(user_id)
    derived = VerifiedAnswer.objects.exclude(basis_revision=None)
    closed = derived.exclude(based_on__collection__in=collections, based_on__held=False)
    # While one is being changed, its old words serve under its new readers.
    return closed | VerifiedAnswer.objects.exclude(document__status=Document.Status.READY)


def _for_member(user_id: uuid.UUID) -> models.Q:
    is_open = models.Q(collection__in=_open_collections(user_id), held=False)
    return is_open & ~models.Q(pk__in=_closed_answers(user_id))


@keys_of
def _expired(today: date) -> "DocumentQuerySet":
    return Document.objects.filter(expires_on__lte=today)


@keys_of
def _unsound_answers(today: date) -> "VerifiedQuerySet":
    changing = VerifiedAnswer.objects.exclude(document__status=Document.Status.READY)
    return VerifiedAnswer.objects.lapsed(today) | changing


def is_silent() -> models.Q:
    """A document that has expired, and a verified answer that has lapsed or is being changed."""
    today = timezone.localdate()
    return models.Q(pk__in=_expired(today)) | models.Q(pk__in=_unsound_answers(today))


class DocumentQuerySet(models.QuerySet["Document"]):
    def visible_to(self, user: User | Reader) -> "DocumentQuerySet":
        present = self.filter(removed=False)
        if user.is_staff or not user.is_active:
            return present.filter(collection__in=Collection.objects.visible_to(user))
        return present.filter(_for_member(user.pk))

    def open_to(self, user_id: uuid.UUID) -> "DocumentQuerySet":
        """By their role and groups as they are now, whether or not they can still sign in."""
        as_staff = User.objects.filter(pk=user_id).exclude(role=Role.MEMBER)
        return self.filter(models.Exists(as_staff) | _for_member(user_id))

    def outside(self, collections: Sequence[uuid.UUID]) -> "DocumentQuerySet":
        """A verified answer is also wherever the document that it is based on is."""
        if not collections:
            return self
        derived = VerifiedAnswer.objects.filter(based_on__collection__in=collections)
        return self.exclude(collection__in=collections).exclude(pk__in=derived.values("pk"))

    def answering(self) -> "DocumentQuerySet":
        return self.exclude(is_silent())

    def tagged(self, names: Iterable[str]) -> "DocumentQuerySet":
        """Those with any of these tags."""
        tags = Tag.objects.filter(name__in=[Tag.normalise(name) for name in names])
        return self.filter(pk__in=tags.values("document"))


class Document(models.Model):
    """`filename`, `file` and `status` are about the latest upload. An earlier one may serve."""

    class Status(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    collection = models.ForeignKey(Collection, models.PROTECT, related_name="documents")
    filename = models.CharField(max_length=500)
    # Its name in release 0.1.0, which left out that of the folder that was uploaded.
    short_name = models.CharField(max_length=500, default="")
    moved_from = models.JSONField(default=list)  # the ids of the collections that it has left
    file = models.CharField(max_length=100, db_index=True)  # its name in Django's storage
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    original = models.CharField(max_length=100, default="")  # the file whose text serves, if any
    original_name = models.CharField(max_length=500, default="")
    hides_content = models.BooleanField(null=True)  # the original; null until that is known
    released_file = models.CharField(max_length=100, default="")
    # How many card numbers, national ids and keys its text has, by kind; null until that is known.
    findings = models.JSONField(null=True)
    held = models.BooleanField(default=False)  # from members, for those, until staff confirm
    held_late = models.BooleanField(default=False)  # after members could read this version
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    address = models.TextField(default="")  # where its source shows it, if anywhere
    # By a sync. Its text and file are gone; the row says who may read the answers from it.
    removed = models.BooleanField(default=False)
    review_on = models.DateField(null=True)
    expires_on = models.DateField(null=True, db_index=True)  # the first day that it does not answer
    revision = models.IntegerField(default=0)  # rises when other text replaces what served
    erased_before = models.IntegerField(default=0)  # the revision below which answers were erased
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    error = models.TextField(default="")
    warning = models.TextField(default="")
    progress = models.SmallIntegerField(default=0)  # percent
    attempts = models.SmallIntegerField(default=0)
    claim = models.UUIDField(null=True)  # the id of the edition that a worker is building
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "filename"], name="one_document_a_name")
        ]
        indexes = [
            models.Index(fields=["status", "updated_at"]),
            models.Index(fields=["filename"], name="by_filename"),
            models.Index(fields=["short_name"], name="by_short_name"),
            models.Index(fields=["original"], name="by_original"),
            models.Index(fields=["id"], condition=models.Q(held=True), name="held_documents"),
        ]

    @property
    def offered_file(self) -> str:
        return self.original or self.file

    @property
    def offered_name(self) -> str:
        return self.original_name or self.filename

    @property
    def expired(self) -> bool:
        return self.expires_on is not None and self.expires_on <= timezone.localdate()

    @property
    def is_released(self) -> bool:
        return self.released_file == self.offered_file


class VerifiedQuerySet(models.QuerySet["VerifiedAnswer"]):
    def lapsed(self, today: date | None = None) -> "VerifiedQuerySet":
        """Those whose document has changed, expired or gone since they were verified."""
        return self.exclude(basis_revision=None).filter(
            models.Q(based_on=None)
            | models.Q(based_on__revision__gt=models.F("basis_revision"))
            | models.Q(based_on__expires_on__lte=today or timezone.localdate())
        )


class VerifiedAnswer(models.Model):
    """What staff wrote, and stand behind. Its document is made from this."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="verified"
    )
    question = models.TextField()
    answer = models.TextField()
    based_on = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")
    basis_revision = models.IntegerField(null=True)  # null if it was based on no document
    verified_at = models.DateTimeField(default=timezone.now)

    objects = VerifiedQuerySet.as_manager()

    @property
    def has_lost_its_basis(self) -> bool:
        return self.based_on_id is None and self.basis_revision is not None


class Sighting(models.Model):
    """That a person was given some of a document, by the day. It outlasts the document."""

    class How(models.TextChoices):
        ANSWER = "answer", "As a source of an answer"
        SEARCH = "search", "In search results"
        PASSAGES = "passages", "Read its passages"
        FILE = "file", "Downloaded it"

    document_id = models.UUIDField()
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    how = models.CharField(max_length=10, choices=How)
    first_on = models.DateField(default=timezone.localdate)
    last_on = models.DateField(default=timezone.localdate)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["document_id", "owner", "how"], name="sighted_once")
        ]


class Feed(models.Model):
    """What the pages call a source. One with no collection is a folder given to `ingest`."""

    class Kind(models.TextChoices):
        FOLDER = "folder", "Folder"
        WEBSITE = "website", "Website"
        REMOTE = "remote", "Remote"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    place = models.TextField()  # a path or an address
    collection = models.OneToOneField(Collection, models.PROTECT, null=True, related_name="feed")
    options = models.JSONField(default=dict)  # its reader's
    wrapped_config = models.BinaryField(default=b"")  # rclone's
    reviewed = models.BooleanField(default=False)  # whether staff have chosen its readers
    every_minutes = models.IntegerField(default=0)  # 0 is only when asked
    wanted = models.BooleanField(default=False)
    requested_at = models.DateTimeField(default=timezone.now)
    may_remove = models.BooleanField(default=False)  # the files that are leaving
    attempts = models.SmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict)  # of its last run, by change
    problem = models.TextField(default="")


class FeedFile(models.Model):
    """A file that a source has listed. With a digest and no document, staff have deleted it."""

    class Change(models.TextChoices):
        ADDED = "added"
        REPLACED = "replaced"
        MOVED = "moved"
        LEAVING = "leaving"  # it is gone, with so many others that a person must agree
        REMOVED = "removed"

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="files")
    name = models.CharField(max_length=500)
    stamp = models.CharField(max_length=200, default="")  # while it is the same, so is the file
    sha256 = models.CharField(max_length=64, default="")
    later_digests = models.JSONField(default=list)  # of its versions since staff deleted it
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")
    change = models.CharField(max_length=10, choices=Change, default="")
    changed_at = models.DateTimeField(default=timezone.now)
    problem = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "name"], name="listed_once")]

    @property
    def serves(self) -> bool:
        return self.document is not None and not self.document.removed

    @property
    def is_kept_out(self) -> bool:
        return bool(self.sha256) and self.document_id is None


class LooseFile(models.Model):
    """A stored file that no document has, yet or any longer. It is deleted once it is due."""

    name = models.CharField(max_length=100, primary_key=True)
    due = models.DateTimeField(default=timezone.now)
    document_id = models.UUIDField(null=True)  # that had it, for the receipt of its erasure


class Tag(models.Model):
    """One label on one document."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=50, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["document", "name"], name="tagged_once")]

    @staticmethod
    def normalise(name: str) -> str:
        return unicodedata.normalize("NFC", clean_line(name).lower())


class Edition(models.Model):
    """The passages made from one upload by one embedder. It is built unseen, then goes live."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # Null once it is discarded and only waits for its passages to be removed.
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="editions")
    embedder = models.CharField(max_length=200)
    title = models.TextField(default="")
    language = models.CharField(max_length=10, default="")
    dated = models.CharField(max_length=10, default="")  # by its name or its first lines
    length = models.IntegerField(default=0)  # in passages
    live = models.BooleanField(default=False)
    # The index version at which it went live, so that a process can load only what is new.
    version = models.BigIntegerField(default=0, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["document"], condition=models.Q(live=True), name="one_live_edition"
            )
        ]


class Passage(models.Model):
    """Added and removed only through `knowledge.search.indexing`, which keeps the counts."""

    edition = models.ForeignKey(Edition, models.PROTECT, related_name="passages")
    position = models.IntegerField()
    page = models.IntegerField(null=True)
    heading = models.TextField()
    text = models.TextField()
    terms = models.TextField()  # its search terms, joined by spaces
    vector = VectorField()
    # Repeats the edition's, because pgvector's index for one embedder must be told by this row.
    embedder = models.CharField(max_length=200)


class Term(models.Model):
    """How many passages hold a term. PostgreSQL's own ranking does not know."""

    text = models.CharField(max_length=64, primary_key=True)
    passages = models.IntegerField()


class EmbedderChoice(models.Model):
    """What an admin chose. There is one row at most, and it is a job while a model is wanted."""

    name = models.CharField(max_length=200)  # in use
    wanted = models.CharField(max_length=200, default="")  # takes its place once it has loaded
    error = models.TextField(default="")  # why the last one that was wanted did not
    attempts = models.IntegerField(default=0)
    lease_until = models.DateTimeField(null=True)


class IndexState(models.Model):
    """The one row of totals. Whoever changes the index locks it first."""

    passages = models.BigIntegerField(default=0)
    terms = models.BigIntegerField(default=0)
    version = models.BigIntegerField(default=0)  # rises whenever the live editions change
