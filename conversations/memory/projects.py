"""A person's projects. Which facts a conversation knows depends on them, hence the memory lock."""

from django.db import IntegrityError, transaction

from conversations.memory.state import lock_memory, note_change
from conversations.models import Conversation, Project
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.base.errors import NotFound

MAX_INSTRUCTIONS_LENGTH = 8000


def create_project(
    user: User, name: str, own_memory: bool = False, instructions: str = ""
) -> Project:
    return user.projects.create(name=name, own_memory=own_memory, instructions=instructions)


@transaction.atomic
def change_project(project: Project, **changes: str | bool) -> None:
    lock_memory(project.owner_id)
    if not Project.objects.filter(pk=project.pk).exists():
        raise NotFound("This project was deleted.")
    for name, value in changes.items():
        setattr(project, name, value)
    project.save(update_fields=list(changes))
    note_change(project.owner_id, "facts_version")
    if "own_memory" in changes:
        note(Project, project.pk)


def move_conversation(conversation: Conversation, project: Project | None) -> None:
    try:
        with transaction.atomic():
            lock_memory(conversation.owner_id)
            Conversation.objects.filter(pk=conversation.pk).update(project=project)
            note_change(conversation.owner_id, "facts_version")
            note(Project, *filter(None, [conversation.project_id, project and project.pk]))
    except IntegrityError:
        raise NotFound("This project was deleted.") from None
    conversation.project = project
