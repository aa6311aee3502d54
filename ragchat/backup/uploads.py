"""The files that rows refer to. Each has a random name, and is never changed once it is stored."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from knowledge.ingestion.files import delete_loose_files
from knowledge.models import Document, LooseFile
from ragchat.backup.archive import upload_member
from ragchat.base.errors import Unavailable
from ragchat.base.files import sync_folder

_UPLOADS_NAME = re.compile(r"[0-9a-f]{32}")  # a bucket may hold other things too


def uploads_in_use() -> set[str]:
    """A new model that keeps files in the storage adds its names here."""
    return {
        name for row in Document.objects.values_list("file", "original") for name in row if name
    }


def stored_uploads() -> set[str]:
    if not (settings.UPLOAD_STORAGE or settings.MEDIA_ROOT.exists()):
        return set()
    with _naming_the_storage():
        return set(filter(_UPLOADS_NAME.fullmatch, default_storage.listdir("")[1]))


def copy_upload(archive: ZipFile, name: str) -> bool:
    """False if the storage does not have it."""
    with _naming_the_storage():
        try:
            file = default_storage.open(name)
        except FileNotFoundError:
            return False
        with file, archive.open(upload_member(name), "w") as member:
            shutil.copyfileobj(file, member)
    return True


def swap_uploads(staging: Path) -> None:
    """Stores the files in `staging`, and deletes those that no row refers to."""
    if not settings.UPLOAD_STORAGE:
        settings.MEDIA_ROOT.mkdir(mode=0o700, exist_ok=True)
    with _naming_the_storage():
        for path in list(staging.iterdir()):
            default_storage.delete(path.name)  # or a backend would choose another name
            with path.open("rb") as file:
                default_storage.save(path.name, File(file))
    if not settings.UPLOAD_STORAGE:
        for path in staging.iterdir():  # the staged copies are about to go
            with (settings.MEDIA_ROOT / path.name).open("rb") as stored:
                os.fsync(stored.fileno())
        sync_folder(settings.MEDIA_ROOT)
    for name in stored_uploads() - uploads_in_use():
        LooseFile.objects.update_or_create({"due": timezone.now()}, name=name)
    delete_loose_files()


@contextmanager
def _naming_the_storage() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # each backend has errors of its own
        raise Unavailable(f"The file storage failed: {error}") from error
