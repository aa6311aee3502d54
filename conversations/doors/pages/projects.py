from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from conversations.attachments.attaching import MAX_MEGABYTES, MAX_PROJECT_FILES
from conversations.memory.projects import MAX_INSTRUCTIONS_LENGTH
from conversations.memory.state import state_of
from knowledge.parsers import EXTENSIONS
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User


@page_for(Role.MEMBER)
def project(request: HttpRequest, user: User, project_id: UUID) -> HttpResponse:
    context = {
        "project": get_object_or_404(user.projects, pk=project_id),
        "memory": state_of(user.pk),
        "extensions": EXTENSIONS,
        "attachment_megabytes": MAX_MEGABYTES,
        "max_files": MAX_PROJECT_FILES,
        "max_instructions_length": MAX_INSTRUCTIONS_LENGTH,
    }
    return render(request, "conversations/project.html", context)
