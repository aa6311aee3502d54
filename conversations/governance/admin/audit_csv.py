"""The audit log as CSV, a batch at a time."""

import csv
import io
import json
from collections.abc import AsyncIterator, Iterable, Sequence

from channels.db import database_sync_to_async
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse

from conversations.governance.admin.audit import AuditFilter, Line, with_names
from ragchat.accounts.authentication import caller
from ragchat.audit.log import record
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Refusal

BATCH = 400
_COLUMNS = "number at action actor_id actor subject_id subject details seal"


def export(request: HttpRequest) -> StreamingHttpResponse:
    form = AuditFilter(request.GET)
    if not form.is_valid():
        raise Refusal(" ".join(str(error) for errors in form.errors.values() for error in errors))
    last = record("audit.exported", caller(request).pk, None)
    return StreamingHttpResponse(
        _chunks(form.entries().filter(number__lte=last).order_by("number")),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="ragchat-audit.csv"'},
    )


def as_text(cell: str) -> str:
    """A spreadsheet takes a cell that starts with one of these for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


async def _chunks(entries: QuerySet[AuditEntry]) -> AsyncIterator[str]:
    # Async, or Django would collect it all first. The mark tells Excel that this is UTF-8.
    yield "\ufeff" + _csv([_COLUMNS.split()])
    after = 0
    while lines := await database_sync_to_async(with_names)(
        entries.filter(number__gt=after)[:BATCH]
    ):
        yield _csv(map(_cells, lines))
        after = lines[-1].entry.number


def _cells(line: Line) -> list[str]:
    entry = line.entry
    return [
        str(entry.number),
        entry.at.isoformat(timespec="microseconds"),
        entry.action,
        str(entry.actor_id or ""),
        line.actor,
        str(entry.subject_id or ""),
        line.subject,
        json.dumps(entry.details, sort_keys=True),
        entry.seal,
    ]


def _csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(as_text, row) for row in rows)
    return text.getvalue()
