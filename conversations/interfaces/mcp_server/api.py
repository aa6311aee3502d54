"""The route of the MCP server. Callers are known in the same way as on any other."""

from asgiref.sync import async_to_sync
from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.views import APIView

from conversations.interfaces.negotiation import WhateverIsAccepted
from ragchat.accounts.authentication import caller
from ragchat.base.threads import release_connection


class McpView(APIView):
    content_negotiation_class = WhateverIsAccepted

    def post(self, request: Request) -> HttpResponse:
        user, body = caller(request), request.body
        release_connection()
        # The library is slow to import, and most sites never need it.
        from conversations.interfaces.mcp_server.server import respond

        return async_to_sync(respond)(user, request.headers, body)
