"""The file as it was uploaded, for whoever may read its document."""

from collections.abc import AsyncIterator
from pathlib import PurePosixPath
from typing import IO
from uuid import UUID

from asgiref.sync import sync_to_async
from django.core.files.storage import default_storage
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request

from knowledge.api.documents import find_document
from ragchat.accounts.authentication import caller
from ragchat.base.downloads import DownloadView
from ragchat.base.errors import NotFound
from ragchat.base.threads import release_connection

_PDF = b"%PDF-"
_CHUNK_BYTES = 256 * 1024


class OriginalView(DownloadView):
    def get(self, request: Request, document_id: UUID) -> StreamingHttpResponse:
        """Only a PDF is shown. Anything else could be a page, which would run as this site."""
        document = find_document(caller(request), document_id)
        release_connection()
        try:
            file = default_storage.open(document.file)
        except FileNotFoundError:
            raise NotFound("This file was just replaced or deleted.") from None
        name = PurePosixPath(document.filename).name
        is_pdf = name.lower().endswith(".pdf") and file.read(len(_PDF)) == _PDF
        file.seek(0)
        kind = "application/pdf" if is_pdf else "application/octet-stream"
        response = StreamingHttpResponse(_chunks(file), content_type=kind)
        response["Content-Disposition"] = content_disposition_header(not is_pdf, name) or ""
        response["Content-Length"] = document.size
        return response


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django's own file response would hold the whole file in memory."""
    with file:
        while chunk := await sync_to_async(file.read, thread_sensitive=False)(_CHUNK_BYTES):
            yield chunk
