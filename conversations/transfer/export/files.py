"""The files of an export, each as a name and its text in pieces."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from uuid import UUID

from django.utils import timezone

from conversations.attachments.attaching import content_of
from conversations.transfer.export import pages
from conversations.transfer.export.paging import Row, pages_of
from conversations.transfer.export.tables import ATTACHMENTS, TURNS, pages_of_turns, tables_for
from ragchat.accounts.models import User

FORMAT = "ragchat-export"
VERSION = 1
MANIFEST = "manifest.json"


def data_file(name: str) -> str:
    return f"data/{name}.json"


def files_of(user: User, actor: User) -> Iterator[tuple[str, Iterable[str | bytes]]]:
    """Read each file to its end before asking for the next: the last two need the counts."""
    began, tables = timezone.now(), tables_for(user, actor)
    counts: dict[str, int] = {}
    for table in tables:
        yield data_file(table.name), _json_list(pages_of(table, user), counts, table.name)
    turns = ([turn for _, turn in page] for page in pages_of_turns(user))
    yield data_file(TURNS.name), _json_list(turns, counts, TURNS.name)
    for table in tables:
        if counts[table.name]:
            yield f"pages/{table.name}.html", pages.table_page(table, user)
    for attachments in pages_of(ATTACHMENTS, user):
        for row in attachments:
            if content := content_of(row["id"]):
                yield row["path"], [content]
    yield from pages.conversation_pages(user)
    yield "index.html", pages.index_page(user, began, counts)
    manifest = {"format": FORMAT, "version": VERSION, "exported_at": began, "counts": counts}
    yield MANIFEST, [_json(manifest), "\n"]


def _json_list(batches: Iterable[list[Row]], counts: dict[str, int], name: str) -> Iterator[str]:
    """One row a line, so that a reader need not load the whole list either."""
    counts[name] = 0
    yield "["
    for rows in filter(None, batches):
        yield (",\n" if counts[name] else "\n") + ",\n".join(map(_json, rows))
        counts[name] += len(rows)
    yield "\n]\n"


def _json(row: Row) -> str:
    return json.dumps(row, ensure_ascii=False, default=_as_text)


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"An export cannot hold a {type(value).__name__}.")
