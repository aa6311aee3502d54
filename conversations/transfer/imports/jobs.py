"""Imports another product's export in the background, a batch at a time.

The counts commit together with their batch, so after a crash it goes on where it was, and they
are still true.
"""

import io
import logging
import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from typing import IO
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.memory.state import lock_memory
from conversations.models import PIECE_BYTES, Import, ImportPiece
from conversations.transfer.imports.archive import UNREADABLE
from conversations.transfer.imports.completing import complete
from conversations.transfer.imports.deleted import without_deleted
from conversations.transfer.imports.json_list import Damaged, Skipped, items_in
from conversations.transfer.imports.products.chats import Broken, LeftOut
from conversations.transfer.imports.products.reading import PRODUCTS, account_of, is_chat, read_chat
from conversations.transfer.imports.storing import BATCH, PAUSE_SECONDS, store_transcripts
from conversations.transfer.imports.trees import Tree, tree_of
from conversations.transfer.imports.unremembered import forget_what_is_kept_out
from conversations.transfer.imports.uploads import (
    MAX_UNPACKED_MEGABYTES,
    Listing,
    left_beside,
    listings_in,
    stored_upload,
)
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Busy, Conflict, Refusal
from ragchat.base.jobs import (
    MAX_ATTEMPTS,
    Abandoned,
    Claim,
    claim_next,
    new_lease,
    send_on_commit,
    uncounted,
)

RUN_IMPORTS = "conversations.tasks.run_imports"
INTERRUPTED = "The import was interrupted. Import the file again to add the rest."
_REPORTS_KEPT = timedelta(days=1)
_PIECES_AT_ONCE = 16
logger = logging.getLogger(__name__)

MAX_CONVERSATIONS = 50_000
MAX_PROBLEMS = 20
_BATCH_CHARACTERS = 2_000_000
_MAX_CHARACTERS = MAX_UNPACKED_MEGABYTES * 10**6
_READ = ("added", "here", "skipped", "deleted")
_NOTHING = f"No conversation of {PRODUCTS} could be read from this file."
_EVERYBODYS = (
    "This file holds the chats of several people, so nothing was imported. "
    "Each of them can export their own chats, and import those."
)
_REST_UNREAD = "The rest of this file was not read"
_UNPLACED = "an edit did not fit its artifact or canvas, and is shown by itself"


def start_import(user: User, file: IO[bytes], size: int, brings_back: bool = False) -> Import:
    """The request holds the lease while it stores the file, so a worker clears up if it dies."""
    counts = {f"left_out.{kind}": count for kind, count in left_beside(file).items()}
    with transaction.atomic():
        lock_memory(user.pk)
        if user.imports.filter(status=Import.Status.PENDING).exists():
            raise Busy("An import of yours is still running. Wait for it to end.")
        job = user.imports.create(
            size=size, brings_back=brings_back, counts=counts, lease_until=new_lease()
        )
    claim = Claim(job, Import.pending().filter(pk=job.pk, attempts=0))
    file.seek(0)
    try:
        for number, content in enumerate(iter(lambda: file.read(PIECE_BYTES), b"")):
            job.pieces.create(owner=user, number=number, content=content)
            if number % _PIECES_AT_ONCE == 0:
                claim.renew()
    except IntegrityError:
        raise Conflict(INTERRUPTED) from None
    claim.release()
    send_on_commit(RUN_IMPORTS)
    return job


def drop_uploads(jobs: QuerySet[Import]) -> None:
    """A few pieces at a time, since SQLite overwrites each while other writers wait."""
    pieces = ImportPiece.objects.filter(job__in=jobs)
    while ids := list(pieces.values_list("pk", flat=True)[:_PIECES_AT_ONCE]):
        ImportPiece.objects.filter(pk__in=ids).delete()


def abandon_imports() -> None:
    """For a restored store, where one could bring back what has been erased since."""
    drop_uploads(Import.objects.all())
    Import.pending().update(status=Import.Status.FAILED, error=INTERRUPTED, lease_until=None)


def forget_old_imports() -> None:
    ended = Import.objects.exclude(status=Import.Status.PENDING)
    ended.filter(created_at__lt=timezone.now() - _REPORTS_KEPT).delete()


@dataclass(frozen=True)
class _Item:
    place: str
    progress: int
    tree: Tree | None = None
    problem: str = ""
    is_conversation: bool = True


def run_next() -> None:
    claim = claim_next(Import.pending())
    if claim is None:
        return
    try:
        with claim.renewing():
            try:
                _run(claim)
            except Refusal as refusal:
                _end(claim, refusal.detail)
            else:
                _end(claim, "")
    except Abandoned:
        claim.release(**uncounted())
    except Exception:
        # It may pass, like a full disk. The lease runs out, and the sweep tries again.
        logger.exception("Import %s failed.", claim.job.pk)


def _run(claim: Claim[Import]) -> None:
    job = claim.job
    if job.attempts > MAX_ATTEMPTS or job.pieces.count() < math.ceil(job.size / PIECE_BYTES):
        raise Refusal(INTERRUPTED)
    if not job.items_done:
        _look_through(listings_in(stored_upload(job)))
    items = _items(listings_in(stored_upload(job)), job.owner_id)
    for batch in _batches(islice(items, job.items_done, MAX_CONVERSATIONS)):
        _store(claim, batch)
        if job.counts["characters"] > _MAX_CHARACTERS:
            raise Refusal(f"Only the first {_MAX_CHARACTERS:,} characters of a file are stored.")
        time.sleep(PAUSE_SECONDS)
    if next(items, None):
        raise Refusal(f"Only the first {MAX_CONVERSATIONS:,} conversations of a file are read.")
    if not any(job.counts.get(f"{how}.conversations") for how in _READ):
        raise Refusal(_NOTHING)


def _look_through(listings: list[Listing]) -> None:
    """Before anything is stored: an admin's export would put others' words in one memory."""
    accounts, has_chats, problem = set[str](), False, ""
    for item, value in islice(_values(listings), MAX_CONVERSATIONS):
        problem = problem or (item.problem and f" {item.place}: {item.problem}.")
        if is_chat(value):
            has_chats = True
            accounts |= {account_of(value)} - {""}
        if len(accounts) > 1:
            raise Refusal(_EVERYBODYS)
    if not has_chats:
        raise Refusal(_NOTHING + problem)


def _values(listings: list[Listing]) -> Iterator[tuple[_Item, object]]:
    total, before = sum(listing.size for listing in listings) or 1, 0
    for listing in listings:
        number, progress = 0, 99 * before // total
        try:
            with io.TextIOWrapper(listing.open(), "utf-8-sig", errors="replace") as text:
                for number, value in enumerate(items_in(text), 1):
                    progress = 99 * (before + text.buffer.tell()) // total
                    place = f"{listing.name}, conversation {number}"
                    problem = value.cause if isinstance(value, Skipped) else ""
                    yield _Item(place, progress, problem=problem), value
        except (Damaged, *UNREADABLE) as error:
            cause = error if isinstance(error, Damaged) else "it cannot be unpacked"
            place = f"{listing.name}, after conversation {number}" if number else listing.name
            yield (
                _Item(place, progress, problem=f"{cause}. {_REST_UNREAD}", is_conversation=False),
                None,
            )
        before += listing.size


def _items(listings: list[Listing], owner_id: UUID) -> Iterator[_Item]:
    for item, value in _values(listings):
        yield item if item.problem else _read(item, value, owner_id)


def _read(item: _Item, value: object, owner_id: UUID) -> _Item:
    try:
        tree = tree_of(read_chat(value), owner_id)
    except Broken as cause:
        return replace(item, problem=str(cause))
    return replace(item, tree=tree, problem=_UNPLACED * bool(tree.unplaced))


def _batches(items: Iterator[_Item]) -> Iterator[list[_Item]]:
    batch, rows, characters = [], 0, 0
    for item in items:
        messages = item.tree.transcript.messages if item.tree else []
        batch.append(item)
        rows += len(messages) + 5  # a conversation costs as much as several turns
        characters += sum(len(message.turn.content) for message in messages)
        if rows >= BATCH or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, rows, characters = [], 0, 0
    if batch:
        yield batch


@transaction.atomic
def _store(claim: Claim[Import], batch: list[_Item]) -> None:
    job = claim.job
    if not User.objects.filter(pk=job.owner_id, is_active=True).exists():
        raise Refusal("The account was closed.")
    trees, counts = [item.tree for item in batch if item.tree], Counter(job.counts)
    state = lock_memory(job.owner_id)
    offered = [tree.transcript for tree in trees if tree.transcript.messages]
    transcripts, deleted = without_deleted(offered, job.brings_back)
    added = store_transcripts(state, transcripts)
    sizes = {each.conversation.pk: len(each.messages) for each in offered}
    thinned = {t.conversation.pk for t in transcripts if len(t.messages) < sizes[t.conversation.pk]}
    completed, withheld = complete(transcripts, added, thinned)
    left_out = sum((tree.left_out for tree in trees), Counter[str]({LeftOut.ADDITIONS: withheld}))
    counts.update({f"left_out.{kind}": count for kind, count in left_out.items()})
    counts["completed"] += completed
    counts["characters"] += sum(len(turn.content) for turn in added.turns)
    counts.update({f"deleted.{kind}": count for kind, count in deleted.items()})
    counts.update(
        "broken.conversations" if item.is_conversation else "broken.files"
        for item in batch
        if item.tree is None
    )
    counts["added.conversations"] += len(added.conversations)
    counts["here.conversations"] += len(transcripts) - len(added.conversations)
    counts["skipped.conversations"] += len(trees) - len(offered)
    counts["added.turns"] += len(added.turns)
    counts["here.turns"] += sum(len(each.messages) for each in transcripts) - len(added.turns)
    counts["skipped.turns"] += sum(tree.skipped for tree in trees)
    problems = job.problems + [f"{item.place}: {item.problem}." for item in batch if item.problem]
    problems.sort(key=lambda problem: _REST_UNREAD not in problem)
    job.counts, job.problems = dict(counts), problems[:MAX_PROBLEMS]
    job.items_done += len(batch)
    claim.save(
        counts=job.counts,
        problems=job.problems,
        items_done=job.items_done,
        progress=batch[-1].progress,
    )


def _end(claim: Claim[Import], error: str) -> None:
    job = claim.job
    forget_what_is_kept_out(job.owner_id)
    drop_uploads(claim.row)
    outcome = {"status": Import.Status.FAILED} if error else {"status": "ready", "progress": 100}
    added = {kind: job.counts.get(f"added.{kind}", 0) for kind in ("conversations", "turns")}
    with transaction.atomic():
        if claim.release(error=error, **outcome):
            record("conversations.imported", job.owner_id, job.owner_id, **added)
