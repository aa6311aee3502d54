"""Starting, finding and naming conversations."""

from collections.abc import Sequence
from uuid import UUID

from django.db import IntegrityError
from django.db.models import QuerySet

from conversations.assistants.models import Assistant
from conversations.models import Conversation, Project, Turn
from knowledge.models import Collection, Document
from ragchat.accounts.encryption import seal
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound, SignedOut
from ragchat.base.prepared import prepared
from ragchat.base.text import clean_line

MOST_CHOSEN = 200
MAX_TITLE_LENGTH = 200
_MADE_TITLE_LENGTH = 60


def start_conversation(
    user: User,
    title: str = "",
    temporary: bool = False,
    project: Project | None = None,
    assistant: Assistant | None = None,
    limited_to: Sequence[UUID] = (),
) -> Conversation:
    try:
        return Conversation.objects.create(
            owner=user,
            title=clean_line(title),
            temporary=temporary,
            project=project,
            assistant=assistant,
            limited_to=_readable_among(user, limited_to) if limited_to else [],
        )
    except IntegrityError:
        raise SignedOut("This account was deleted.") from None


def find_conversation(user: User, conversation_id: UUID, *, lock: bool = False) -> Conversation:
    for conversation in own_conversation(user.pk, conversation_id, lock):
        return conversation
    raise NotFound("This conversation does not exist, or was deleted.")


@prepared
def own_conversation(owner_id: UUID, pk: UUID, lock: bool) -> QuerySet[Conversation]:
    found = Conversation.objects.filter(owner=owner_id, pk=pk)
    return found.select_for_update(no_key=True) if lock else found


def lock_conversations(conversations: QuerySet[Conversation]) -> list[Conversation]:
    """Whoever adds to or takes from a conversation locks it first, after its owner's memory."""
    return list(conversations.select_for_update(no_key=True).order_by("pk"))


def rename_conversation(conversation: Conversation, title: str) -> None:
    conversation.title = clean_line(title)
    Conversation.objects.filter(pk=conversation.pk).update(
        title=seal(conversation.owner_id, conversation.title), titled_from=None
    )


def _readable_among(user: User, ids: Sequence[UUID]) -> list[str]:
    """For `limited_to`. Each must be a document or a collection that they may read."""
    tables = (Document.objects.visible_to(user), Collection.objects.visible_to(user))
    found = {pk for rows in tables for pk in rows.filter(pk__in=ids).values_list("pk", flat=True)}
    if len(found) < len(set(ids)):
        raise NotFound("One of those documents or collections does not exist, or is not yours.")
    return sorted(map(str, found))


def limit_conversation(conversation: Conversation, ids: Sequence[UUID]) -> None:
    limited_to = conversation.limited_to = _readable_among(conversation.owner, ids)
    Conversation.objects.filter(pk=conversation.pk).update(limited_to=limited_to)


def pin_conversation(conversation: Conversation, pinned: bool) -> None:
    conversation.pinned = pinned
    Conversation.objects.filter(pk=conversation.pk).update(pinned=pinned)


def switch_assistant(conversation: Conversation, assistant: Assistant) -> None:
    conversation.assistant = assistant
    Conversation.objects.filter(pk=conversation.pk).update(assistant=assistant)


def title_from(question: str) -> str:
    line = clean_line(question[: _MADE_TITLE_LENGTH * 10])
    if len(line) <= _MADE_TITLE_LENGTH:
        return line
    return line[:_MADE_TITLE_LENGTH].rsplit(" ", 1)[0].rstrip(",;:") + "…"


def follow_title(conversation_id: UUID) -> None:
    """Names it after the first question of the branch that is shown, unless it was renamed."""
    conversation = Conversation.objects.get(pk=conversation_id)
    if conversation.title and not conversation.titled_from_id:
        return
    shown = conversation.turns.filter(off_branch=False, role=Turn.Role.USER)
    if first := shown.order_by("number").first():
        conversation.title, conversation.titled_from = title_from(first.content), first
        conversation.save(update_fields=["title", "titled_from"])


def find_project(user: User, project_id: UUID | None) -> Project | None:
    return _only(user.projects.filter(pk=project_id)) if project_id else None


def lock_project(user: User, project_id: UUID) -> Project:
    """Whoever adds to its files locks it, after any conversation."""
    return _only(user.projects.filter(pk=project_id).select_for_update(no_key=True))


def _only(projects: QuerySet[Project]) -> Project:
    for project in projects:
        return project
    raise NotFound("This project does not exist, or was deleted.")
