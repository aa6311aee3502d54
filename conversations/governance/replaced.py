"""The backups that restores make of the stores that they replace.

Each lies beside the uploads as a loose file, so the sweep deletes it when its week is over.
"""

import re
import secrets
from datetime import UTC, datetime, timedelta

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from knowledge.models import LooseFile

_KEPT_FOR = timedelta(days=7)
_STAMP = "%Y%m%d-%H%M%S"
_NAME = re.compile(r"replaced-(\d{8}-\d{6})-[0-9a-f]{8}\.zip")


def new_name() -> str:
    return f"replaced-{timezone.now():{_STAMP}}-{secrets.token_hex(4)}.zip"


def kept_copies() -> QuerySet[LooseFile]:
    return LooseFile.objects.filter(name__startswith="replaced-").order_by("name")


def find_copies() -> None:
    """After a restore, whose backup knows of other copies than there are."""
    kept_copies().delete()
    for found in filter(None, map(_NAME.fullmatch, default_storage.listdir("")[1])):
        made_at = datetime.strptime(found[1], _STAMP).replace(tzinfo=UTC)
        LooseFile.objects.create(name=found[0], due=made_at + _KEPT_FOR)


def copies_for_receipt() -> list[str]:
    return [
        f"A restore kept the store that it replaced as {copy.name}. That may hold a copy too, and "
        f"is removed on {copy.due:%-d %B %Y}."
        for copy in kept_copies()
    ]
