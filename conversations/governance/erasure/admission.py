"""Whether an erasure may begin, and what must be settled in its first transaction."""

from typing import Any

from django.db.models import QuerySet

from conversations.governance.erasure.targets import Kind
from conversations.governance.models import Erasure, Hold
from conversations.governance.wording import record_choice
from conversations.memory.models import Consent, FactSource
from conversations.models import Attachment, Conversation, Project, Share, Turn
from knowledge.models import Document
from ragchat.accounts.models import User
from ragchat.accounts.users import refuse_last_admin
from ragchat.audit.access import note
from ragchat.base.errors import Conflict, NotFound

_SUBJECTS: dict[str, tuple[str, QuerySet[Any]]] = {
    Kind.TURN: ("turn", Turn.objects.all()),
    Kind.ALL_TURNS: ("conversation", Conversation.objects.all()),
    Kind.CONVERSATION: ("conversation", Conversation.objects.all()),
    Kind.PROJECT: ("project", Project.objects.all()),
    Kind.DOCUMENT: ("document", Document.objects.all()),
    Kind.OUTDATED_ANSWERS: ("document", Document.objects.all()),
    Kind.ATTACHMENT: ("file", Attachment.objects.all()),
    Kind.SHARE: ("link", Share.objects.all()),
    Kind.HOLD: ("hold", Hold.objects.all()),
}


def admit(erasure: Erasure) -> None:
    """Writes nothing."""
    owner = User.objects.filter(pk=erasure.owner_id).first() if erasure.owner_id else None
    if erasure.owner_id and owner is None:
        raise NotFound("This account was already deleted.")
    if erasure.kind in _SUBJECTS:
        name, rows = _SUBJECTS[erasure.kind]
        if not rows.filter(pk=erasure.subject_id).exists():
            raise NotFound(f"This {name} was already deleted.")
    if owner and erasure.kind == Kind.ACCOUNT:
        refuse_last_admin(owner)
    hold = Hold.objects.filter(pk=erasure.owner_id).first() if owner else None
    if owner and hold and erasure.kind == Kind.HOLD:
        if hold.erase_account and not owner.is_active:  # an admin may have opened it again
            erasure.kind, erasure.parts["hold_lifted"] = Kind.ACCOUNT, True
    elif hold:
        if erasure.kind == Kind.EXPIRED:
            raise Conflict("This person is under a legal hold.")
        erasure.parts["held"] = True
        if erasure.kind == Kind.ACCOUNT:
            erasure.kind = Kind.CLOSED_ACCOUNT


def begin(erasure: Erasure) -> None:
    parts = erasure.parts
    if not parts.get("replayed"):
        admit(erasure)
    owner = User.objects.filter(pk=erasure.owner_id).first() if erasure.owner_id else None
    if owner is None:
        return
    if parts.get("held"):
        Hold.objects.get_or_create(owner=owner)  # a backup may be older than the hold
    if erasure.kind == Kind.MEMORIES:
        _note_sources(erasure)
    if erasure.kind == Kind.PROJECT:
        _note_conversations(erasure)
    if erasure.kind in (Kind.CONVERSATION, Kind.ALL_TURNS):
        _note_files(erasure)


def note_withdrawal(erasure: Erasure) -> None:
    """At the end of the first transaction, as it takes the audit head, which is the last lock."""
    if erasure.parts.get("withdrawn") and User.objects.filter(pk=erasure.subject_id).exists():
        record_choice(erasure.subject_id, Consent.OFF)


def note_access(erasure: Erasure) -> None:
    """At the end of the last transaction."""
    if erasure.kind == Kind.HOLD:
        note(Hold, erasure.subject_id)
    elif erasure.kind in (Kind.ACCOUNT, Kind.CLOSED_ACCOUNT):
        note(User, erasure.subject_id)


def _note_conversations(erasure: Erasure) -> None:
    """In a backup, the project may have other conversations and files than go with it."""
    parts, within = erasure.parts, Conversation.objects.filter(project=erasure.subject_id)
    if not parts.get("replayed"):
        parts["conversations"] = [str(pk) for pk in within.values_list("pk", flat=True)]
        files = Attachment.objects.filter(project=erasure.subject_id)
        parts["files"] = [str(pk) for pk in files.values_list("pk", flat=True)]
    elif "conversations" in parts:  # the first release did not note them
        within.exclude(pk__in=parts["conversations"]).update(project=None)


def _note_files(erasure: Erasure) -> None:
    """In a backup, the conversation may have files that had been moved into its project."""
    parts, own = erasure.parts, Attachment.objects.filter(conversation=erasure.subject_id)
    if not parts.get("replayed"):
        parts["files"] = [str(pk) for pk in own.values_list("pk", flat=True)]
    elif "files" in parts and (
        project := Project.objects.filter(conversations=erasure.subject_id).first()
    ):
        own.exclude(pk__in=parts["files"]).update(conversation=None, project=project)


def _note_sources(erasure: Erasure) -> None:
    """A backup may have a turn whose fact is yet to be learned, and would get another id."""
    parts = erasure.parts
    sources = FactSource.objects.filter(owner=erasure.subject_id, fact__in=parts["facts"])
    known = [str(pk) for pk in sources.values_list("turn", flat=True)]
    if parts.get("replayed"):
        parts["turns"] += [pk for pk in parts.get("sources", []) if pk not in known]
    else:
        parts["sources"] = known
