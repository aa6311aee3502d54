"""What can be erased, and how each is written down by its ids alone."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from conversations.governance.models import Erasure, Hold
from conversations.models import (
    Attachment,
    Conversation,
    Project,
    Rating,
    Report,
    SentQuestion,
    Share,
    Turn,
)
from knowledge.models import Document
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound


class Kind(StrEnum):
    """Also the action in the audit log. The ledger holds these, so none may be renamed."""

    TURN = "turn.erased"
    ALL_TURNS = "conversation.cleared"
    CONVERSATION = "conversation.erased"
    PROJECT = "project.erased"
    MEMORIES = "memory.forgotten"
    ALL_MEMORY = "memory.erased"
    EXPIRED = "retention.applied"
    ACCOUNT = "user.erased"
    CLOSED_ACCOUNT = "user.closed"  # what erasing an account comes to under a hold
    HOLD = "hold.lifted"
    DOCUMENT = "document.erased"
    OUTDATED_ANSWERS = "document.outdated_erased"
    ATTACHMENT = "attachment.erased"
    SENT_QUESTION = "question.taken_back"
    RATING = "rating.erased"
    SHARE = "share.revoked"


@dataclass(frozen=True)
class AllTurns:
    """Everything said in a conversation, which itself stays."""

    conversation: Conversation


@dataclass(frozen=True)
class Memories:
    """Facts to erase, and turns to keep from every prompt. The turns themselves stay."""

    user: User
    fact_ids: tuple[UUID, ...]
    turn_ids: tuple[UUID, ...] = ()


@dataclass(frozen=True)
class AllMemory:
    user: User
    withdrawn: bool = False  # whether memory is turned off as well


@dataclass(frozen=True)
class Expired:
    """What retention has found too old. A conversation used after `found_at` is spared."""

    user: User
    found_at: datetime
    conversation_ids: tuple[UUID, ...] = ()
    fact_ids: tuple[UUID, ...] = ()
    traces_before: datetime | None = None


@dataclass(frozen=True)
class OutdatedAnswers:
    """Everyone's answers that rest on what a document said before it was replaced."""

    document: Document


Target = (
    Turn
    | AllTurns
    | Conversation
    | Project
    | Memories
    | AllMemory
    | Expired
    | User
    | Hold
    | Document
    | OutdatedAnswers
    | Attachment
    | SentQuestion
    | Rating
    | Share
)


def as_erasure(target: Target) -> Erasure:
    match target:
        case Turn():
            return _of(Kind.TURN, target.owner_id, target.pk)
        case AllTurns(conversation):
            return _of(Kind.ALL_TURNS, conversation.owner_id, conversation.pk)
        case Conversation():
            return _of(Kind.CONVERSATION, target.owner_id, target.pk)
        case Project():
            return _of(Kind.PROJECT, target.owner_id, target.pk)
        case Memories(user, fact_ids, turn_ids):
            return _of(Kind.MEMORIES, user.pk, user.pk, facts=_ids(fact_ids), turns=_ids(turn_ids))
        case AllMemory(user, withdrawn):
            return _of(Kind.ALL_MEMORY, user.pk, user.pk, withdrawn=withdrawn)
        case Expired(user):
            return _of(
                Kind.EXPIRED,
                user.pk,
                user.pk,
                found_at=target.found_at.isoformat(),
                conversations=_ids(target.conversation_ids),
                facts=_ids(target.fact_ids),
                traces_before=target.traces_before and target.traces_before.isoformat(),
            )
        case User():
            return _of(Kind.ACCOUNT, target.pk, target.pk)
        case Hold():
            return _of(Kind.HOLD, target.pk, target.pk)
        case Document():
            return _of(Kind.DOCUMENT, None, target.pk)
        case OutdatedAnswers(document):
            return _of(Kind.OUTDATED_ANSWERS, None, document.pk, before=document.revision)
        case Attachment():
            return _of(Kind.ATTACHMENT, target.owner_id, target.pk)
        case SentQuestion():
            # It names nobody, so it must itself say that a hold keeps a copy.
            has_copy = Report.objects.filter(pk=target.pk, owner__hold__isnull=False).exists()
            return _of(Kind.SENT_QUESTION, None, target.pk, held=has_copy)
        case Rating():
            return _of(Kind.RATING, target.owner_id, target.pk)
        case Share():
            return _of(Kind.SHARE, target.owner_id, target.pk)


def _of(kind: Kind, owner_id: UUID | None, subject_id: UUID, **parts: object) -> Erasure:
    return Erasure(kind=kind, owner_id=owner_id, subject_id=subject_id, parts=parts)


def _ids(ids: tuple[UUID, ...]) -> list[str]:
    return list(map(str, ids))


def find_memory(user: User, memory_id: UUID) -> Memories:
    """A fact or a past turn, by the id that recall gave it."""
    facts = tuple(user.facts.filter(pk=memory_id).values_list("pk", flat=True))
    turns = tuple(user.turns.filter(pk=memory_id).values_list("pk", flat=True))
    if not facts and not turns:
        raise NotFound("This memory does not exist, or was deleted.")
    return Memories(user, facts, turns)
