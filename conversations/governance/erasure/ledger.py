"""The ledger of erasures: one line of ids for each, kept outside the database and its backups."""

import json
import logging
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings

from conversations.governance.models import Erasure

logger = logging.getLogger(__name__)


def append(erasure: Erasure) -> None:
    """Erasures take turns under the index lock, so lines are in order and never interleave."""
    line = {
        "at": erasure.requested_at.isoformat(),
        "kind": erasure.kind,
        "owner": erasure.owner_id,
        "subject": erasure.subject_id,
        "parts": erasure.parts,
    }
    _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _file().open("a") as file:
        # The break comes first, so that a line torn by a crash does not spoil the next.
        file.write("\n" + json.dumps(line, default=str))
        file.flush()
        os.fsync(file.fileno())


def erasures_after(moment: datetime | None) -> Iterator[Erasure]:
    if not _file().exists():
        return
    with _file().open(errors="replace") as file:
        for number, text in enumerate(file, 1):
            erasure = _read(text, number) if text.strip() else None
            if erasure and (moment is None or erasure.requested_at > moment):
                yield erasure


def _read(text: str, number: int) -> Erasure | None:
    try:
        line = json.loads(text)
        return Erasure(
            requested_at=datetime.fromisoformat(line["at"]),
            kind=line["kind"],
            owner_id=line["owner"] and UUID(line["owner"]),
            subject_id=UUID(line["subject"]),
            parts=line["parts"],
        )
    except (ValueError, KeyError, TypeError):
        logger.warning("Line %d of %s is damaged, and is left out.", number, _file())
        return None


def _file() -> Path:
    return Path(settings.LEDGER_DIR) / "erasures.jsonl"
