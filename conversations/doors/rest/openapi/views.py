"""Serves the schema, and the page that is made from it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.doors.rest.openapi.outline import outline
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.pages.links import public_link
from ragchat.base.api import WhateverIsAccepted


class SchemaView(APIView):
    """It is the same for everybody, and says nothing of what the site holds."""

    authentication_classes = []
    permission_classes = []
    content_negotiation_class = WhateverIsAccepted

    def get(self, request: Request) -> Response:
        return Response(_schema() | {"servers": [{"url": _site(request)}]})


@page_for(Role.MEMBER)
def docs(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "interfaces/docs.html", outline(_schema()) | {"site": _site(request)})


def _site(request: HttpRequest) -> str:
    return public_link(request, reverse("chat")).rstrip("/")


def _schema() -> dict[str, Any]:
    # Imported on first use, so that it adds nothing to the time that a server takes to start.
    from conversations.doors.rest.openapi.generator import openapi_schema

    return openapi_schema()
