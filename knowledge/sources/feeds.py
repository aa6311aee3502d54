"""Setting sources up, choosing their readers, and running the syncs that are due."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, timedelta
from pathlib import Path
from uuid import NAMESPACE_URL, UUID, uuid5

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from knowledge.library.collections import create_collection, set_readers
from knowledge.models import Document, Feed, FeedFile
from knowledge.sources import remotes
from knowledge.sources.folders import allowed_folder, list_folder
from knowledge.sources.listing import Listing, Unreachable
from knowledge.sources.syncing import Sync, stored_name
from knowledge.sources.websites import crawled, web_address
from ragchat.accounts.models import Group, Letter, Role, User
from ragchat.accounts.outbox import path_to, tell
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Forbidden, Refusal
from ragchat.base.jobs import MAX_ATTEMPTS, Abandoned, Claim, claim_next, send_on_commit, uncounted
from ragchat.base.text import clean_line

logger = logging.getLogger(__name__)

SYNC_SOURCES = "knowledge.tasks.sync_sources"


def feeds() -> QuerySet[Feed]:
    return Feed.objects.exclude(collection=None).select_related("collection")


@transaction.atomic
def add_feed(
    actor: User,
    kind: str,
    name: str,
    place: str,
    every_minutes: int,
    config: str = "",
    **options: object,
) -> Feed:
    """It gets a collection of its own, which only staff can read."""
    _require_admin_unless_a_folder(actor, kind)
    if kind == Feed.Kind.FOLDER:
        try:
            allowed_folder(place)
        except Unreachable as cause:
            raise Refusal(str(cause)) from None
    for address in filter(
        None, [place * (kind == Feed.Kind.WEBSITE), str(options.get("links", ""))]
    ):
        if not web_address(address):
            raise Refusal("Give an address that begins with https:// or http://, with no password.")
    wrapped = remotes.wrapped(config) if kind == Feed.Kind.REMOTE else b""
    collection = create_collection(name, actor)
    set_readers(collection, [], actor)
    feed = Feed.objects.create(
        kind=kind,
        place=place,
        collection=collection,
        options=options,
        wrapped_config=wrapped,
        every_minutes=every_minutes,
    )
    record("source.added", actor.pk, feed.pk, kind=kind)
    request_sync(feed)
    return feed


@transaction.atomic
def change_feed(
    feed: Feed, actor: User, every_minutes: int, config: str = "", **limits: int
) -> Feed:
    """Never its place: its readers were chosen for what is there."""
    changes: dict[str, object] = {"every_minutes": every_minutes}
    if config or limits:
        _require_admin_unless_a_folder(actor, feed.kind)
        changes |= {"wrapped_config": remotes.wrapped(config)} if config else {"options": limits}
    Feed.objects.filter(pk=feed.pk).update(**changes)
    record("source.changed", actor.pk, feed.pk)
    return feed


@transaction.atomic
def choose_readers(feed: Feed, groups: Sequence[Group] | None, actor: User) -> None:
    assert feed.collection
    if feed.wanted or not feed.files.exclude(document=None).exists():
        raise Conflict("Wait until it has brought its files, and look through them first.")
    Feed.objects.filter(pk=feed.pk).update(reviewed=True)
    set_readers(feed.collection, groups, actor)
    record("source.reviewed", actor.pk, feed.pk)


@transaction.atomic
def delete_feed(feed: Feed, actor: User) -> None:
    """Its collection and documents stay."""
    Feed.objects.filter(pk=feed.pk).delete()
    record("source.deleted", actor.pk, feed.pk)
    note(Feed, feed.pk)


def request_sync(feed: Feed) -> None:
    """One that is under way is followed by another, since it may have listed the source already."""
    Feed.objects.filter(pk=feed.pk).update(wanted=True, requested_at=timezone.now())
    send_on_commit(SYNC_SOURCES)


@transaction.atomic
def agree_to_removal(feed: Feed, actor: User) -> None:
    """They go at the next sync, unless they are back by then."""
    Feed.objects.filter(pk=feed.pk).update(may_remove=True)
    record("source.removal_agreed", actor.pk, feed.pk)
    request_sync(feed)


@transaction.atomic
def let_in(feed: Feed, file_id: int, actor: User) -> None:
    if kept_out := feed.files.filter(pk=file_id, document=None).exclude(sha256="").first():
        feed.files.filter(document=None, sha256=kept_out.sha256).delete()
        record("source.file_let_in", actor.pk, feed.pk)
        request_sync(feed)


def pause_feeds() -> None:
    """For a restored store, which does not know what staff did with the files that came since."""
    why = (
        "A restore stopped its schedule, as a sync may bring back what was deleted or moved since."
    )
    feeds().update(every_minutes=0, wanted=False, may_remove=False, problem=why)


def feed_of_folder(folder: Path) -> Feed:
    place = os.path.abspath(folder)  # noqa: PTH100 (a link keeps its own name)
    key = uuid5(NAMESPACE_URL, Path(place).as_uri())
    return Feed.objects.get_or_create(pk=key, kind=Feed.Kind.FOLDER, place=stored_name(place))[0]


def rival_of(feed: Feed, collection_id: UUID | None) -> Feed | None:
    """Another folder of the same name, whose documents the files of this one would replace."""
    others = Feed.objects.filter(collection=None, place__endswith=f"/{Path(feed.place).name}")
    if collection_id:
        others = others.filter(files__document__collection=collection_id)
    others = others.filter(files__document__removed=False).exclude(pk=feed.pk).distinct()
    here = Path(feed.place).resolve()
    there = ((each, Path(each.place).resolve()) for each in others)
    return next((each for each, place in there if place != here and place.is_dir()), None)


def note_origin(feed: Feed, name: str, document: Document) -> None:
    """So that a later `ingest --sync` knows what came from its folder."""
    came = {"document": document, "sha256": document.sha256, "stamp": ""}
    FeedFile.objects.update_or_create(came, feed=feed, name=stored_name(name))


def wanted_feeds() -> QuerySet[Feed]:
    return feeds().filter(wanted=True).order_by("requested_at")


def next_syncs() -> Iterator[tuple[Feed, datetime | None]]:
    """The scheduled sources that are not yet wanted. One that never ran has no time."""
    for feed in feeds().filter(wanted=False, every_minutes__gt=0):
        yield feed, feed.synced_at and feed.synced_at + timedelta(minutes=feed.every_minutes)


def queue_scheduled() -> None:
    now = timezone.now()
    for feed, due_at in next_syncs():
        if not due_at or due_at <= now:
            Feed.objects.filter(pk=feed.pk).update(wanted=True, requested_at=now)


def sync_next() -> None:
    if not (claim := claim_next(wanted_feeds())):
        return
    feed, sync = claim.job, Sync(claim, claim.job.collection_id)
    try:
        if feed.attempts > MAX_ATTEMPTS:
            raise Unreachable(
                f"The sync was interrupted {MAX_ATTEMPTS} times. See the server's log."
            )
        with claim.renewing(), _listing_of(feed) as listing:
            problem = sync.follow(listing)
    except Unreachable as cause:
        problem = f"{cause} Nothing was removed."
    except Abandoned:
        claim.release(**uncounted())
        return
    except Exception:
        # It may pass. The lease runs out, and the sweep tries again.
        logger.exception("Source %s could not be synced.", feed.pk)
        return
    with transaction.atomic():
        if problem and claim.row.filter(problem="").exists():  # once, until it has worked again
            staff = User.objects.exclude(role=Role.MEMBER)
            tell(staff, Letter.Kind.SYNC_FAILED, path_to("source", feed.pk))
        _finish(claim, counts=sync.counts, problem=clean_line(problem))


def _finish(claim: Claim[Feed], **outcome: object) -> None:
    claim.row.filter(requested_at=claim.job.requested_at).update(wanted=False, may_remove=False)
    claim.release(attempts=0, synced_at=timezone.now(), **outcome)


def _listing_of(feed: Feed) -> AbstractContextManager[Listing]:
    if feed.kind == Feed.Kind.WEBSITE:
        known = feed.files.exclude(document=None).values_list("document__address", flat=True)
        return crawled(feed.place, known, **feed.options)
    if feed.kind == Feed.Kind.REMOTE:
        return remotes.listed(feed)
    return nullcontext(list_folder(allowed_folder(feed.place), is_confined=True))


def _require_admin_unless_a_folder(actor: User, kind: str) -> None:
    if kind != Feed.Kind.FOLDER and not actor.is_admin:
        raise Forbidden("Only an admin can choose a website or a remote.")
