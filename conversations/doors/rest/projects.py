"""The REST routes for projects."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.history.conversations import MAX_TITLE_LENGTH
from conversations.memory import projects
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Page, Pager, Shape

api = Section("Projects")


class ProjectForm(Form):
    name = CleanText(max_length=MAX_TITLE_LENGTH)
    instructions = CleanText(
        max_length=projects.MAX_INSTRUCTIONS_LENGTH, allow_blank=True, required=False
    )
    own_memory = serializers.BooleanField(required=False)


class ChangeForm(ProjectForm):
    name = CleanText(max_length=MAX_TITLE_LENGTH, required=False)


class ProjectShape(Shape):
    id: UUID
    name: str
    instructions: str
    own_memory: bool


@api.route("GET", "projects/")
def list_projects(user: User, pager: Pager) -> Page[ProjectShape]:
    """List your projects."""
    return pager.page(user.projects.all(), "created_at", ProjectShape.of)


@api.route("POST", "projects/")
def create_project(user: User, body: ProjectForm) -> Created[ProjectShape]:
    """Create a project."""
    return ProjectShape.of(projects.create_project(user, **body.read())), 201


@api.route("GET", "projects/<uuid:project_id>/")
def get_project(user: User, project_id: UUID) -> ProjectShape:
    """Read a project."""
    return ProjectShape.of(get_object_or_404(user.projects, pk=project_id))


@api.route("PATCH", "projects/<uuid:project_id>/")
def change_project(user: User, project_id: UUID, body: ChangeForm) -> ProjectShape:
    """Change a project."""
    project = get_object_or_404(user.projects, pk=project_id)
    projects.change_project(project, **body.read())
    return ProjectShape.of(project)


@api.route("DELETE", "projects/<uuid:project_id>/")
def erase_project(user: User, project_id: UUID, preview: Preview) -> Erased:
    """Erase a project with its conversations and files."""
    return erased(get_object_or_404(user.projects, pk=project_id), user, preview)
