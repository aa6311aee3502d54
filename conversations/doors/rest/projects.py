"""The REST routes for projects."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.doors.rest.erasure import erasure_response
from conversations.history.conversations import MAX_TITLE_LENGTH
from conversations.memory.projects import change_project
from conversations.models import Project
from ragchat.accounts.authentication import caller
from ragchat.base.api import CleanText, list_response, read


class ProjectForm(serializers.Serializer[Any]):
    name = CleanText(max_length=MAX_TITLE_LENGTH)
    own_memory = serializers.BooleanField(required=False)


class ChangeForm(ProjectForm):
    name = CleanText(max_length=MAX_TITLE_LENGTH, required=False)


class ProjectsView(APIView):
    def get(self, request: Request) -> Response:
        return list_response(request, caller(request).projects.all(), "created_at", _describe)

    def post(self, request: Request) -> Response:
        project = caller(request).projects.create(**read(ProjectForm, request.data))
        return Response(_describe(project), 201)


class ProjectView(APIView):
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(_describe(_own(request, project_id)))

    def patch(self, request: Request, project_id: UUID) -> Response:
        project = _own(request, project_id)
        change_project(project, **read(ChangeForm, request.data))
        return Response(_describe(project))

    def delete(self, request: Request, project_id: UUID) -> Response:
        return erasure_response(request, _own(request, project_id))


def _own(request: Request, project_id: UUID) -> Project:
    return get_object_or_404(caller(request).projects, pk=project_id)


def _describe(project: Project) -> dict[str, Any]:
    return {"id": project.pk, "name": project.name, "own_memory": project.own_memory}
