import time
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.files import File
from django.core.management.base import CommandError
from django.db import connection
from rich.console import Console
from rich.progress import Progress

from knowledge.ingestion.screening import warning_about
from knowledge.ingestion.uploads import ingest_next, pending_documents
from knowledge.library.documents import Outcome, WouldReplace, add_document, retry_document
from knowledge.library.tags import add_tags, checked_tags
from knowledge.models import DEFAULT_COLLECTION_ID, Collection, Document, Feed, FeedFile
from knowledge.parsers import EXTENSIONS, is_picture
from knowledge.sources.feeds import feed_of_folder, note_origin, rival_of
from knowledge.sources.folders import files_under, list_folder
from knowledge.sources.listing import Unreachable
from knowledge.sources.syncing import Sync
from ragchat import startup
from ragchat.base import jobs
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.text import clean_line
from ragchat.management.base import CheckedCommand

_AT_ONCE = 2


class Command(CheckedCommand):
    help = "Add files and folders, and wait until they can be searched."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--collection", metavar="NAME", help="an existing collection")
        parser.add_argument(
            "--tag", action="append", default=[], dest="tags", metavar="TAG", help="may be repeated"
        )
        parser.add_argument(
            "--sync", action="store_true", help="also remove what is no longer in a folder"
        )
        parser.add_argument("--yes", action="store_true", help="even if that is most of it")

    def handle(self, *args: Any, paths: list[Path], **options: Any) -> None:
        startup.open_store()
        self.collection_id = _collection_named(options["collection"])
        try:
            self.tags = checked_tags(options["tags"])
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        startup.load_search()
        self.outcomes: Counter[str] = Counter()
        self.waiting: dict[UUID, str] = {}
        synced = [path for path in paths if options["sync"] and not path.is_file()]
        for folder in synced:
            self._sync(folder, options["yes"])
        self.origins: dict[str, Feed] = {}
        files = self._files([path for path in paths if path not in synced])
        # Replacements go last, so that no file takes the document that another is unchanged from.
        for name in [name for name in files if not self._add(name, files[name], may_replace=False)]:
            self._add(name, files[name], may_replace=True)
        self._index(list(self.waiting))
        summary = ", ".join(f"{count} {outcome}" for outcome, count in self.outcomes.items())
        if self.outcomes["failed"] or set(self.outcomes) <= {"skipped"}:
            raise CommandError(summary or "No files were found.")
        self.stdout.write(summary)

    def _sync(self, folder: Path, may_remove: bool) -> None:
        try:
            listing = list_folder(folder, is_confined=False)
        except Unreachable as cause:
            return self._report("failed", folder, f"{cause} Nothing was removed.")
        feed = feed_of_folder(folder)
        if rival := rival_of(feed, self.collection_id):
            advice = "Rename one, or give each its own --collection."
            return self._report("failed", folder, f"{rival.place} has the same name. {advice}")
        if not (claim := jobs.claim_next(Feed.objects.filter(pk=feed.pk), is_attempt=False)):
            return self._report("failed", folder, "It is being synced, or was a moment ago.")
        try:
            with claim.renewing():
                problem = Sync(claim, self.collection_id, self._synced).follow(listing, may_remove)
        finally:
            claim.release()
        advice = " Give --yes to remove them." * (not listing.incomplete)
        return self._report("failed", folder, problem + advice) if problem else None

    def _synced(self, outcome: str, file: FeedFile) -> None:
        if file.document and outcome in (*Outcome, FeedFile.Change.MOVED):
            self._follow(file.document, outcome)
        elif outcome != FeedFile.Change.LEAVING:
            self._report(outcome, file.name, file.problem)

    def _files(self, paths: list[Path]) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for path in paths:
            feed = feed_of_folder(path) if path.is_dir() else None
            for name, file in files_under(path):
                if feed:
                    self.origins.setdefault(name, feed)
                if file != path and not file.is_dir() and file.suffix.lower() not in EXTENSIONS:
                    self._report("skipped", file, "This type of file is not supported.")
                elif files.setdefault(name, file).resolve() != file.resolve():
                    cause = f"{files[name]} has the same name. Ingest a folder that holds both."
                    self._report("failed", file, cause)
        return files

    def _add(self, name: str, file: Path, may_replace: bool) -> bool:
        """False if it was put off, because it would replace a document."""
        try:
            with file.open("rb") as content:
                document, outcome = add_document(
                    name, File(content), None, self.collection_id, may_replace
                )
            if name in self.origins:
                note_origin(self.origins[name], name, document)
            self._follow(document, outcome)
        except WouldReplace:
            return False
        except (OSError, Refusal) as error:
            self._report("failed", file, getattr(error, "strerror", None) or str(error))
        return True

    def _follow(self, document: Document, outcome: str) -> None:
        if self.tags:
            add_tags(document, self.tags)
        if document.status == Document.Status.FAILED:
            with suppress(Conflict):  # its new version is already waiting
                retry_document(document, None)
        is_done = document.status == Document.Status.READY and not document.held
        if outcome == Outcome.UNCHANGED and is_done:
            self.outcomes[outcome] += 1
        else:
            self.waiting[document.pk] = outcome

    def _index(self, document_ids: list[UUID]) -> None:
        console = Console(stderr=True)
        bar = Progress(console=console, transient=True, disable=not console.is_terminal)
        with bar, ThreadPoolExecutor(_AT_ONCE) as threads:
            try:
                ended = threads.map(_see_through, document_ids)
                for document in bar.track(ended, len(document_ids), description="Indexing"):
                    if document:
                        self._report_ended(document)
            except KeyboardInterrupt:
                jobs.stopping.set()
                raise

    def _report_ended(self, document: Document) -> None:
        outcome, name = document.status, document.filename
        if outcome == Document.Status.READY and self.waiting[document.pk] in (
            Outcome.REPLACED,
            FeedFile.Change.MOVED,
        ):
            outcome = self.waiting[document.pk]
        if document.held and document.status == Document.Status.READY:
            outcome = "held"
        if outcome == Document.Status.FAILED and is_picture(name) and "/" in name:
            outcome = "skipped"  # a folder's logos and photographs are no fault of the run
        if document.collection_id != (self.collection_id or DEFAULT_COLLECTION_ID):
            name += f" (in {document.collection.name})"
        self._report(outcome, name, document.error or warning_about(document))

    def _report(self, outcome: str, name: object, detail: str) -> None:
        self.outcomes[outcome] += 1
        line = clean_line(f"{outcome}: {name}" + (f": {detail}" if detail else ""))
        (self.stderr if outcome == "failed" else self.stdout).write(line)


def _collection_named(name: str | None) -> UUID | None:
    """It is never created here: a misspelt name would show everyone what was meant for a few."""
    if name is None:
        return None
    if collection := Collection.objects.filter(name__iexact=clean_line(name)).first():
        return collection.pk
    names = ", ".join(Collection.objects.order_by("name").values_list("name", flat=True))
    raise CommandError(
        f"No collection has that name. Create it on the Documents page, or use one of: {names}."
    )


def _see_through(document_id: UUID) -> Document | None:
    """Does the work here, unless a server's worker got there first; then it waits."""
    document = Document.objects.filter(pk=document_id)
    try:
        while document.filter(status=Document.Status.PENDING) and not jobs.stopping.is_set():
            if not ingest_next(pending_documents().filter(pk=document_id)):
                time.sleep(0.1)
        return document.first()
    finally:
        connection.close()
