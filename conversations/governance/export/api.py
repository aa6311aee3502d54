"""The REST routes by which people take their data out, and bring it in."""

from typing import Any

from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.views import APIView

from conversations.governance.export.response import export_response
from ragchat.accounts.authentication import caller
from ragchat.base.rates import Rate, spend

RATE = Rate(20, 3600)


class ExportView(APIView):
    http_method_names = ["get", "options"]  # a HEAD would be logged as an export

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may accept only a zip, and errors are JSON all the same."""
        return super().perform_content_negotiation(request, force=True)

    def get(self, request: Request) -> StreamingHttpResponse:
        user = caller(request)
        spend(RATE, "exports", user.pk)
        return export_response(user, user)
