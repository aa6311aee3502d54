"""Streams an export as a zip. None of it is stored, so erasure has no copy to find."""

import io
import zipfile
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from asgiref.sync import sync_to_async
from django.db.models import Exists
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from conversations.governance.erasure.targets import Kind
from conversations.governance.models import Erasure
from conversations.transfer.export.files import files_of
from ragchat.accounts.models import Letter, User
from ragchat.accounts.outbox import path_to, tell
from ragchat.audit.log import record
from ragchat.base.errors import SignedOut
from ragchat.base.threads import in_thread, release_connection


class _Outlet(io.BytesIO):
    """It cannot seek, so `zipfile` writes each file's size after it and never goes back."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def export_response(user: User, actor: User) -> StreamingHttpResponse:
    record("user.exported", actor.pk, user.pk)
    response = StreamingHttpResponse(_stream(user, actor), content_type="application/zip")
    filename = f"ragchat-{user.username}-{timezone.now():%Y-%m-%d}.zip"
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    response["X-Accel-Buffering"] = "no"  # or nginx would spool it to its own disk
    return response


def zip_pieces(user: User, actor: User) -> Iterator[bytes]:
    """Each step reads about a page of rows, and may run on another thread than the last."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for name, texts in files_of(user, actor):
            entry = zipfile.ZipInfo(name, timezone.now().timetuple()[:6])
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=name.startswith("data/")) as file:
                for text in texts:
                    file.write(text.encode() if isinstance(text, str) else text)
                    yield outlet.take()
    yield outlet.take()
    tell(User.objects.filter(pk=user.pk), Letter.Kind.EXPORTED, path_to("privacy"))


async def _stream(user: User, actor: User) -> AsyncIterator[bytes]:
    """If the account is erased, the zip ends without its directory, so it cannot pass as whole."""
    await sync_to_async(release_connection)()  # the request's own, or it is held to the end
    pieces = zip_pieces(user, actor)
    with suppress(SignedOut):
        while (piece := await in_thread(_next_piece, user, pieces)) is not None:
            if piece:
                yield piece


def _next_piece(user: User, pieces: Iterator[bytes]) -> bytes | None:
    piece = next(pieces, None)
    # An account is closed as its erasure begins, and under a hold that is all that happens to it.
    unchanged = User.objects.filter(pk=user.pk, is_active=user.is_active)
    erasures = Erasure.objects.filter(kind=Kind.ACCOUNT, subject_id=user.pk)
    return piece if unchanged.filter(~Exists(erasures)).exists() else None
