"""The MCP route, apart from its server: the library is slow to import, and seldom needed."""

from contextlib import suppress

from asgiref.sync import async_to_sync
from django.http import HttpResponse
from rest_framework.request import Request

from ragchat.accounts.authentication import caller
from ragchat.accounts.origins import is_own_origin
from ragchat.accounts.routes import ApiView
from ragchat.base.errors import Forbidden
from ragchat.base.json_limits import read_json
from ragchat.base.threads import release_connection


class McpView(ApiView):
    def post(self, request: Request) -> HttpResponse:
        if "origin" in request.headers and not is_own_origin(request.headers):
            raise Forbidden("A page of another site cannot call this. Send no Origin header.")
        user, body = caller(request), request.body
        with suppress(ValueError):  # the library says so in the protocol's own way
            read_json(body)
        release_connection()
        from conversations.doors.mcp.server import respond

        return async_to_sync(respond)(user, request.headers, body)
