"""The ledger of erasures: one line of ids for each, kept outside the database and its backups."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from conversations.governance.models import Erasure
from ragchat.audit.ledger import ERASURES, read_lines, write_ahead


def append(erasure: Erasure) -> None:
    """Erasures take turns under the index lock, so lines are in order."""
    line = {
        "at": erasure.requested_at.isoformat(),
        "kind": erasure.kind,
        "owner": erasure.owner_id,
        "subject": erasure.subject_id,
        "parts": erasure.parts,
    }
    write_ahead(ERASURES, line)


def erasures_after(moment: datetime | None) -> Iterator[Erasure]:
    for erasure in read_lines(ERASURES, _parse):
        if moment is None or erasure.requested_at > moment:
            yield erasure


def _parse(line: dict[str, Any]) -> Erasure:
    return Erasure(
        requested_at=datetime.fromisoformat(line["at"]),
        kind=line["kind"],
        owner_id=line["owner"] and UUID(line["owner"]),
        subject_id=UUID(line["subject"]),
        parts=line["parts"],
    )
