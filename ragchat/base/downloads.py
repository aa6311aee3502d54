from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView


class DownloadView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may accept only the file's own type, and errors are JSON all the same."""
        return super().perform_content_negotiation(request, force=True)
