"""The REST routes by which people take their data out, and bring it in."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import StreamingHttpResponse
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.governance.export.archive import Archive, check_size
from conversations.governance.export.importing import KINDS, import_archive
from conversations.governance.export.response import export_response
from conversations.imports.api import describe_import
from conversations.imports.jobs import start_import
from conversations.imports.uploads import listings_in
from conversations.memory.state import state_of
from ragchat.accounts.authentication import caller
from ragchat.base.errors import Refusal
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


class ImportView(APIView):
    parser_classes = [MultiPartParser]

    def post(self, request: Request) -> Response:
        user, upload = caller(request), request.FILES.get("file")
        if not isinstance(upload, UploadedFile) or upload.file is None:
            raise Refusal("Send the export as a multipart field named file.")
        spend(RATE, "imports", user.pk)
        check_size(size := upload.size or 0)
        if listings_in(upload.file):
            return Response(describe_import(start_import(user, upload.file, size)), 202)
        archive = Archive(upload.file)
        outcome = import_archive(user, archive)
        added, here = outcome.added, outcome.already_here
        counts = {
            "added": {kind: added[kind] for kind in KINDS},
            "already_here": {kind: here[kind] for kind in KINDS},
            "skipped": {kind: archive.counts[kind] - added[kind] - here[kind] for kind in KINDS},
        }
        return Response(counts | {"memory": state_of(user.pk).consent}, 201 if added else 200)
