"""The one way to delete.

- Rows are removed, never hidden, along with what was derived from them.
- The removal and its audit entry commit together.
- A preview does the same work and rolls it back, so its counts are the real ones.
- Open sockets are told after the commit, and an answer in flight stops at its next checkpoint.
"""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from conversations.governance import forgetting
from conversations.governance.counting import delete_counted
from conversations.governance.quotes import remove_quotes
from conversations.memory.models import Fact
from conversations.memory.state import lock_memory
from conversations.models import Conversation, Project, SentQuestion, Source, Trace, Turn
from knowledge.documents import remove_document
from knowledge.models import Document, Passage
from knowledge.search.indexing import lock_index
from ragchat.accounts.encryption import forget_keys, seal
from ragchat.accounts.models import User
from ragchat.accounts.users import refuse_last_admin
from ragchat.audit.log import record
from ragchat.base.errors import NotFound
from ragchat.base.notices import conversation_group, notify_on_commit, recheck_access

_TURNS_AT_ONCE = 500


@dataclass(frozen=True)
class AllTurns:
    """Everything said in a conversation, which itself stays."""

    conversation: Conversation


@dataclass(frozen=True)
class Memories:
    """Facts to erase, and turns to keep from recall. The turns themselves stay."""

    user: User
    fact_ids: tuple[UUID, ...]
    turn_ids: tuple[UUID, ...] = ()


@dataclass(frozen=True)
class ExpiredFacts:
    user: User


@dataclass(frozen=True)
class AllMemory:
    user: User


@dataclass(frozen=True)
class Receipt:
    erased: dict[str, int]
    audit_entry: int | None  # None for a preview


Target = (
    Turn
    | AllTurns
    | Conversation
    | Project
    | Memories
    | ExpiredFacts
    | AllMemory
    | User
    | Document
    | SentQuestion
)


@transaction.atomic
def erase(target: Target, actor: User | None, *, preview: bool = False) -> Receipt:
    lock_index()  # one erasure at a time: two would lock the same turns in different orders
    match target:
        case Turn():
            action, subject, erased = "turn.erased", target.pk, _erase_turn(target)
        case AllTurns(conversation):
            action, subject, erased = "conversation.cleared", conversation.pk, _clear(conversation)
        case Conversation():
            action, subject, erased = "conversation.erased", target.pk, _erase_conversation(target)
        case Project():
            action, subject, erased = "project.erased", target.pk, _erase_project(target)
        case Memories(user, fact_ids, turn_ids):
            lock_memory(user.pk)
            erased = forgetting.forget(user.pk, fact_ids, turn_ids)
            action, subject = "memory.forgotten", user.pk
        case ExpiredFacts(user):
            lock_memory(user.pk)
            expired = user.facts.filter(expires_at__lt=timezone.now())
            erased = forgetting.erase_facts_only(user.pk, expired)
            action, subject = "memory.expired", user.pk
        case AllMemory(user):
            lock_memory(user.pk)
            action, subject, erased = "memory.erased", user.pk, forgetting.erase_all_memory(user.pk)
        case User():
            action, subject, erased = "user.erased", target.pk, _erase_account(target)
        case Document():
            action, subject, erased = "document.erased", target.pk, _erase_document(target)
        case SentQuestion():
            erased = delete_counted(SentQuestion.objects.filter(pk=target.pk))
            action, subject = "question.taken_back", target.question_id
    if preview:
        transaction.set_rollback(True)
        return Receipt(dict(+erased), None)
    return Receipt(dict(+erased), record(action, actor.pk if actor else None, subject, **+erased))


def _erase_turn(turn: Turn) -> Counter[str]:
    """A question takes its answers with it. What followed them now follows the turn before."""
    conversation = _lock(turn.conversation)
    parents = list(conversation.turns.filter(pk=turn.pk).values_list("parent", flat=True))
    if not parents:
        raise NotFound("This turn was already deleted.")
    answers = Q(parent=turn, role=Turn.Role.ASSISTANT) if turn.role == Turn.Role.USER else Q()
    doomed = list(conversation.turns.filter(Q(pk=turn.pk) | answers).values_list("pk", flat=True))
    following = conversation.turns.filter(parent__in=doomed).exclude(pk__in=doomed)
    heirs = list(following.values_list("pk", flat=True))
    Conversation.objects.filter(pk=conversation.pk, head__in=doomed).update(head=parents[0])
    erased = _erase_turns(conversation, conversation.turns.filter(pk__in=doomed))
    conversation.turns.filter(pk__in=heirs).update(parent=parents[0])
    return erased


def _clear(conversation: Conversation) -> Counter[str]:
    return _erase_turns(_lock(conversation), conversation.turns.all())


def _erase_turns(conversation: Conversation, turns: QuerySet[Turn]) -> Counter[str]:
    titled = Conversation.objects.filter(pk=conversation.pk, titled_from__in=turns)
    erased = Counter(titles=titled.update(title=seal(conversation.owner_id, "")))
    while batch := list(turns.values_list("pk", flat=True)[:_TURNS_AT_ONCE]):
        erased += forgetting.erase_derived_from(conversation, batch)
        erased += delete_counted(Trace.objects.filter(answer__used_turns__turn__in=batch))
        erased += delete_counted(Turn.objects.filter(pk__in=batch).only("pk"))
    notify_on_commit(conversation_group(conversation.pk), "turns.erased")
    return erased


def _erase_conversation(conversation: Conversation) -> Counter[str]:
    erased = _clear(conversation)
    return erased + delete_counted(Conversation.objects.filter(pk=conversation.pk))


def _erase_project(project: Project) -> Counter[str]:
    lock_memory(project.owner_id)
    erased = sum(map(_erase_conversation, project.conversations.order_by("pk")), Counter[str]())
    erased += forgetting.erase_facts_only(project.owner_id, Fact.objects.filter(project=project))
    return erased + delete_counted(Project.objects.filter(pk=project.pk))


def _erase_account(user: User) -> Counter[str]:
    if not User.objects.filter(pk=user.pk).exists():
        raise NotFound("This account was already deleted.")
    lock_memory(user.pk)
    refuse_last_admin(user)
    # A question being stored holds its conversation and then needs the account, so that is the
    # order here. Once the account is locked no conversation can start, but one may just have.
    erased = _erase_conversations_of(user)
    if not User.objects.select_for_update().filter(pk=user.pk):
        raise NotFound("This account was already deleted.")
    erased += _erase_conversations_of(user)
    erased += forgetting.erase_all_memory(user.pk)
    erased += delete_counted(user.projects.all())
    erased += delete_counted(Session.objects.filter(signin__user=user))
    erased += delete_counted(User.objects.filter(pk=user.pk))
    transaction.on_commit(forget_keys)
    recheck_access(user.pk)
    return erased


def _erase_conversations_of(user: User) -> Counter[str]:
    conversations = user.conversations.select_for_update(no_key=True).defer("title").order_by("pk")
    return sum(map(_erase_conversation, conversations), Counter())


def _erase_document(document: Document) -> Counter[str]:
    if not Document.objects.select_for_update().filter(pk=document.pk):
        raise NotFound("This document was already deleted.")
    answers = Turn.objects.filter(pk__in=Source.objects.filter(document=document).values("answer"))
    for owner_id in answers.order_by("owner").values_list("owner", flat=True).distinct():
        lock_memory(owner_id)
    erased = Counter(
        documents=1,
        passages=Passage.objects.filter(edition__document=document).count(),
        quotes=remove_quotes(document),
    )
    erased += forgetting.bar_from_recall(answers)
    erased += delete_counted(Source.objects.filter(document=document))
    remove_document(document)
    return erased


def _lock(conversation: Conversation) -> Conversation:
    """An answer in flight takes this lock too, so it cannot add rows to a turn that is going."""
    if Conversation.objects.filter(pk=conversation.pk).exists():
        lock_memory(conversation.owner_id)
    if not Conversation.objects.select_for_update(no_key=True).filter(pk=conversation.pk):
        raise NotFound("This conversation was already deleted.")
    return conversation
