"""Brings a source's documents into line with a listing of it.

- Each file is committed by itself, so a sync that is killed goes on where it was.
- A document stays in its collection, wherever its file moves, and what staff deleted stays out.
- Only a whole listing removes anything, and only a person removes most of a source.
"""

import unicodedata
from collections import Counter, defaultdict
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
from knowledge.sources.listing import Entry, Listing, Unreachable
from ragchat.base.errors import NotFound, Refusal, as_outage
from ragchat.base.jobs import Abandoned, Claim, stopping
from ragchat.base.text import clean_line

Change = FeedFile.Change
SKIPPED, FAILED, UNCHANGED, KEPT_OUT = "skipped", "failed", "unchanged", "kept out"
Report = Callable[[str, FeedFile], object]


class Sync:
    def __init__(
        self, claim: Claim[Feed], collection_id: UUID | None, report: Report = lambda *_: None
    ) -> None:
        self._claim, self._feed, self._collection_id = claim, claim.job, collection_id
        self._report, self.counts = report, Counter[str]()
        self._files = {each.name: each for each in self._feed.files.select_related("document")}
        self._alike: dict[str, list[FeedFile]] = defaultdict(list)  # by digest, and by last name
        for file in (each for each in self._files.values() if each.sha256):
            self._alike[file.sha256].append(file)
            self._alike[_last_name(file.name)].append(file)

    def follow(self, listing: Listing, may_remove_all: bool = False) -> str:
        """Returns why it left in what may have gone, if it did."""
        entries = {stored_name(each.name): each for each in listing.entries}
        problems = {stored_name(name): why for name, why in listing.problems.items()}
        self._listed, self._is_whole = {*entries, *problems}, not listing.incomplete
        before = sum(map(_serves, self._files.values()))
        for name, entry in entries.items():
            self._keep_up(self._files.get(name) or FeedFile(feed=self._feed, name=name), entry)
        for name, why in problems.items():
            self._note(self._files.get(name) or FeedFile(feed=self._feed, name=name), FAILED, why)
        if listing.incomplete:
            return f"{listing.incomplete} So nothing was removed."
        gone = [each for each in self._files.values() if each.name not in self._listed]
        FeedFile.objects.filter(pk__in=[each.pk for each in gone if not each.sha256]).delete()
        gone = list(filter(_serves, gone))
        return self._remove(gone, before, is_most=2 * len(gone) > before and not may_remove_all)

    def _keep_up(self, file: FeedFile, entry: Entry) -> None:
        if file.is_kept_out:
            return self._note(file, KEPT_OUT)
        if _serves(file) and file.stamp == entry.stamp and file.change != Change.LEAVING:
            return self._note(file, UNCHANGED)
        if PurePosixPath(file.name).suffix.lower() not in EXTENSIONS:
            return self._note(file, SKIPPED, "This type of file is not supported.")
        self._check_claim()
        try:
            documents.checked_name(entry.name, entry.size)
            with entry.open() as opened:
                content = File(opened)
                content.size = opened.seek(0, 2)
                outcome = self._bring(file, content)
        except (Unreachable, Refusal, OSError) as error:
            if as_outage(error) or getattr(error, "status", 0) >= 500:
                raise  # of this site's, and so of every file
            return self._note(file, FAILED, getattr(error, "strerror", None) or str(error))
        Document.objects.filter(pk__in=[file.document_id]).update(address=entry.address)
        if outcome in Change.values or file.change == Change.LEAVING:
            file.change, file.changed_at = outcome * (outcome in Change.values), timezone.now()
        file.stamp, file.problem = entry.stamp, ""
        file.save()
        return self._note(file, outcome)

    def _bring(self, file: FeedFile, content: "File[bytes]") -> str:
        sha256, place = documents.sha256_of(content), self._collection_id
        outcome: str = Change.REPLACED
        if not file.document and (twin := self._twin(file, sha256)):
            if twin.is_kept_out:
                file.sha256 = twin.sha256  # so that they are let in together
                return KEPT_OUT
            assert twin.document
            if self._is_whole and twin.name not in self._listed:
                self._take_over(file, twin)
                outcome = Change.MOVED
            elif twin.document.moved_from:  # staff chose who may read these words
                place = twin.document.collection_id
        if document := file.document:
            is_named_alike = _last_name(document.filename) == _last_name(file.name)
            if sha256 == file.sha256 and _serves(file) and is_named_alike:
                documents.rename(document, file.name)
                return outcome if outcome == Change.MOVED else UNCHANGED
            outcome = Change.ADDED if document.removed else outcome
            documents.replace_document(document, file.name, content, None)
        else:
            file.document, added = documents.add_document(file.name, content, None, place)
            outcome = added.value
        file.sha256 = sha256
        return outcome

    def _twin(self, file: FeedFile, sha256: str) -> FeedFile | None:
        """A file with the same bytes, or one of the same name that is no longer where it was."""
        named = [f for f in self._alike[_last_name(file.name)] if f.name not in self._listed]
        alike = [each for each in (*self._alike[sha256], *named) if each.pk]
        return min(alike, key=lambda f: (not f.is_kept_out, f.name in self._listed), default=None)

    @transaction.atomic
    def _take_over(self, file: FeedFile, old: FeedFile) -> None:
        file.document, file.sha256 = old.document, old.sha256
        file.save()
        del self._files[old.name]
        old.delete()

    def _remove(self, gone: list[FeedFile], before: int, is_most: bool) -> str:
        agreed = {f.pk for f in gone if self._feed.may_remove and f.change == Change.LEAVING}
        waiting = {each.pk for each in gone} - agreed if is_most else set()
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


def _serves(file: FeedFile) -> bool:
    return file.document is not None and not file.document.removed


def _last_name(name: str) -> str:
    return PurePosixPath(name).name
