import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations

ERASE_THEIR_SUBJECT = {"turn.erased", "conversation.erased", "project.erased"}
TABLES = [*(f"conversations.{name}" for name in ("Project", "Conversation", "Turn")), "memory.Fact"]


def lines_of(ledger: Path) -> Iterator[dict[str, Any]]:
    for text in ledger.read_text(errors="replace").splitlines() if ledger.exists() else ():
        with suppress(ValueError):  # a torn line
            yield json.loads(text)


def note_what_was_deleted(apps: Apps, schema_editor: object) -> None:
    people = {
        str(pk) for pk in apps.get_model("accounts.User").objects.values_list("pk", flat=True)
    }
    owners: dict[UUID, str] = {}
    cleared = set()
    for line in lines_of(Path(settings.LEDGER_DIR) / "erasures.jsonl"):
        if line.get("owner") not in people:
            continue
        ids = [*line["parts"].get("conversations", []), *line["parts"].get("facts", [])]
        if line["kind"] == "conversation.cleared":  # which turns it had is not known
            cleared.add(UUID(line["subject"]))
        if line["kind"] in {"conversation.cleared", *ERASE_THEIR_SUBJECT}:
            ids.append(line["subject"])
        owners |= {pk: line["owner"] for pk in map(UUID, ids) if pk.version == 5}
    for table in TABLES if owners else ():  # an import may have brought it back since
        for pk in apps.get_model(table).objects.values_list("pk", flat=True).iterator():
            if pk not in cleared:
                owners.pop(pk, None)
    tombstone = apps.get_model("conversations.Tombstone")
    rows = (tombstone(id=pk, owner_id=owner) for pk, owner in owners.items())
    tombstone.objects.bulk_create(rows, batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("conversations", "0011_deleted_imports"), ("memory", "0001_initial")]
    operations = [migrations.RunPython(note_what_was_deleted, migrations.RunPython.noop)]
