"""Brings a source's documents into line with a listing of it.

- Each file is committed by itself, so a sync that is killed goes on where it was.
- Only a whole listing removes anything, and only a person removes what looks like an outage.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from uuid import UUID

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from knowledge.library import documents
from knowledge.library.documents import MAX_FILENAME_LENGTH
from knowledge.models import Document, Feed, FeedFile
from knowledge.parsers import EXTENSIONS
from knowledge.sources.bringing import KEPT_OUT, UNCHANGED, Bringer, own_name
from knowledge.sources.listing import Entry, Listing, Unreachable
from ragchat.base.errors import NotFound, Refusal, as_outage
from ragchat.base.jobs import Abandoned, Claim, stopping
from ragchat.base.text import clean_line

Change = FeedFile.Change
SKIPPED, FAILED = "skipped", "failed"
Report = Callable[[str, FeedFile], object]


class Sync:
    def __init__(
        self, claim: Claim[Feed], collection_id: UUID | None, report: Report = lambda *_: None
    ) -> None:
        self._claim, self._feed, self._collection_id = claim, claim.job, collection_id
        self._report, self.counts = report, Counter[str]()
        self._unread: set[str] = set()  # own names of new files that could not be read

    def follow(self, listing: Listing, may_remove_all: bool = False) -> str:
        """Returns why it left in what may have gone, if it did."""
        self._files = {each.name: each for each in self._feed.files.select_related("document")}
        entries: dict[str, Entry] = {}
        left_out = {stored_name(name): (SKIPPED, why) for name, why in listing.skipped.items()}
        left_out |= {stored_name(name): (FAILED, why) for name, why in listing.problems.items()}
        for entry in listing.entries:
            if entries.setdefault(stored_name(entry.name), entry) is not entry:
                why = "Another file has almost the same name. Rename one of them."
                left_out[stored_name(f"{entry.name} (another)")] = FAILED, why
        listed, is_whole = {*entries, *left_out}, not listing.incomplete
        before = sum(each.serves for each in self._files.values())
        bringer = Bringer(self._files.values(), listed, is_whole, self._collection_id)
        for name, entry in entries.items():
            self._keep_up(self._file(name), entry, bringer)
        for name, (outcome, why) in left_out.items():
            self._note(self._file(name), outcome, why)
        gone = [each for each in self._files.values() if each.pk and each.name not in listed]
        FeedFile.objects.filter(pk__in=[each.pk for each in gone if not each.sha256]).delete()
        if not is_whole:
            return f"{listing.incomplete} So nothing was removed."
        gone = [each for each in gone if each.serves and own_name(each.name) not in self._unread]
        doubted = gone if 2 * len(gone) > before else _of_emptied_folders(gone, listing)
        return self._remove(gone, [] if may_remove_all else doubted, before)

    def _file(self, name: str) -> FeedFile:
        return self._files.get(name) or FeedFile(feed=self._feed, name=name)

    def _keep_up(self, file: FeedFile, entry: Entry, bringer: Bringer) -> None:
        if file.stamp == entry.stamp and file.is_kept_out:
            return self._note(file, KEPT_OUT)
        if file.stamp == entry.stamp and file.serves and file.change != Change.LEAVING:
            return self._note(file, UNCHANGED)
        if PurePosixPath(file.name).suffix.lower() not in EXTENSIONS:
            return self._note(file, SKIPPED, "This type of file is not supported.")
        self._check_claim()
        try:
            documents.checked_name(entry.name, entry.size)
            with entry.open() as opened:
                content = File(opened)
                content.size = opened.seek(0, 2)
                outcome = bringer.bring(file, content)
        except (Unreachable, Refusal, OSError) as error:
            if as_outage(error) or getattr(error, "status", 0) >= 500:
                raise  # of this site's, and so of every file
            if not file.sha256:
                self._unread.add(own_name(file.name))
            return self._note(file, FAILED, getattr(error, "strerror", None) or str(error))
        Document.objects.filter(pk__in=[file.document_id]).update(address=entry.address)
        if outcome in Change.values or file.change == Change.LEAVING:
            file.change, file.changed_at = outcome * (outcome in Change.values), timezone.now()
        file.stamp, file.problem = entry.stamp, ""
        file.save()
        return self._note(file, outcome)

    def _remove(self, gone: list[FeedFile], doubted: list[FeedFile], before: int) -> str:
        agreed = {f.pk for f in gone if self._feed.may_remove and f.change == Change.LEAVING}
        waiting = {each.pk for each in doubted} - agreed
        for file in gone:
            self._check_claim()
            change = Change.LEAVING if file.pk in waiting else Change.REMOVED
            with suppress(NotFound), transaction.atomic():
                if change == Change.REMOVED and file.document:
                    documents.withdraw_document(file.document)
                changed = {"change": change, "changed_at": timezone.now(), "problem": ""}
                FeedFile.objects.filter(pk=file.pk).update(**changed)
            self.counts[change] += 1
            self._report(change, file)
        if self.counts[Change.REMOVED]:
            documents.scrub_index()
        if not waiting:
            return ""
        return (
            f"{len(waiting):,} of its {before:,} files are gone. As that may be a fault, such as a "
            "drive that is not mounted, they stay until someone agrees."
        )

    def _note(self, file: FeedFile, outcome: str, problem: str = "") -> None:
        if problem != file.problem or not file.pk:
            file.problem = clean_line(problem)
            file.save(update_fields=["problem"] if file.pk else None)
        self.counts[outcome] += 1
        self._report(outcome, file)

    def _check_claim(self) -> None:
        if stopping.is_set() or not self._claim.row.exists():
            raise Abandoned


def stored_name(name: str) -> str:
    return unicodedata.normalize("NFC", clean_line(name))[-MAX_FILENAME_LENGTH:]


def _of_emptied_folders(gone: list[FeedFile], listing: Listing) -> list[FeedFile]:
    """Several at once, which is how a drive looks when it is not mounted."""
    emptied = tuple(f"{stored_name(name)}/" for name in listing.empty_folders)
    files = [each for each in gone if each.name.startswith(emptied)]
    return files if len(files) > 1 else []
