"""Makes a new or changed file a document, minding what staff did with its twins.

A twin has the same bytes, or has the same name and is no longer where it was. Only the same bytes
make it the same document. Any twin can keep a file out, or give it fewer readers.
"""

from collections import defaultdict
from collections.abc import Iterable, Set
from pathlib import PurePosixPath
from uuid import UUID

from django.core.files import File
from django.db import transaction

from knowledge.library import documents
from knowledge.library.collections import narrowest
from knowledge.models import DEFAULT_COLLECTION_ID, Document, FeedFile
from knowledge.sources.listing import Unreachable

Change = FeedFile.Change
UNCHANGED, KEPT_OUT = "unchanged", "kept out"


class Bringer:
    def __init__(
        self, files: Iterable[FeedFile], listed: Set[str], is_whole: bool, home: UUID | None
    ) -> None:
        self._listed, self._is_whole, self._home = listed, is_whole, home
        self._by_digest: dict[str, list[FeedFile]] = defaultdict(list)
        self._gone_by_name: dict[str, list[FeedFile]] = defaultdict(list)
        for file in (each for each in files if each.sha256):
            for digest in {file.sha256, *file.later_digests}:
                self._by_digest[digest].append(file)
            if file.name not in listed:
                self._gone_by_name[own_name(file.name)].append(file)

    def bring(self, file: FeedFile, content: "File[bytes]") -> str:
        """Returns what became of it. The caller saves it."""
        sha256 = documents.sha256_of(content)
        if file.serves and sha256 == file.sha256:
            return UNCHANGED
        copies = [each for each in self._by_digest[sha256] if each.pk and each is not file]
        if file.document:
            outcome = self._replace(file.document, file.name, content, copies)
        elif not file.is_kept_out and (old := self._moved_from(file, copies)):
            outcome = self._move(old, file, content)
        else:
            twins = [*copies, *(f for f in self._gone_by_name[own_name(file.name)] if f.pk)]
            if deleted := next((each for each in (file, *twins) if each.is_kept_out), None):
                file.sha256 = deleted.sha256  # so that they are let in together
                file.later_digests = sorted({*file.later_digests, sha256})
                return KEPT_OUT
            outcome = self._add(file, content, twins, copies)
        file.sha256 = sha256
        return outcome

    def _replace(
        self, document: Document, name: str, content: "File[bytes]", copies: list[FeedFile]
    ) -> str:
        place = document.collection_id
        if any(each.is_kept_out for each in copies) or _place_among(place, copies) != place:
            raise Unreachable("It is now a copy of a file that staff deleted or restricted.")
        outcome = Change.ADDED if document.removed else Change.REPLACED
        documents.replace_document(document, name, content, None)
        return outcome

    def _moved_from(self, file: FeedFile, copies: list[FeedFile]) -> FeedFile | None:
        gone = [each for each in copies if self._is_whole and each.name not in self._listed]
        namesakes = [each for each in gone if own_name(each.name) == own_name(file.name)]
        return next((each for each in namesakes or gone if each.serves), None)

    def _move(self, old: FeedFile, file: FeedFile, content: "File[bytes]") -> str:
        assert old.document
        if PurePosixPath(old.name).name == PurePosixPath(file.name).name:
            documents.rename(old.document, file.name)
        else:  # its name is part of what is indexed
            documents.replace_document(old.document, file.name, content, None)
        with transaction.atomic():
            file.document, file.sha256 = old.document, old.sha256
            file.save()
            old.delete()
        return Change.MOVED

    def _add(
        self, file: FeedFile, content: "File[bytes]", twins: list[FeedFile], copies: list[FeedFile]
    ) -> str:
        home = self._home or DEFAULT_COLLECTION_ID
        if not (place := _place_among(home, twins)):
            raise Unreachable("It is like a file that staff gave other readers. Upload it by hand.")
        named = self._home if place == home else place
        file.document, outcome = documents.add_document(file.name, content, None, named)
        if days := [f.document.expires_on for f in copies if f.document and f.document.expires_on]:
            Document.objects.filter(pk=file.document.pk).update(expires_on=min(days))
        return outcome.value


def own_name(name: str) -> str:
    """Without its folders, unless it is only its folder's index."""
    path = PurePosixPath(name.casefold())
    return f"{path.parent.name}/{path.name}" if path.stem == "index" else path.name


def _place_among(home: UUID, twins: list[FeedFile]) -> UUID | None:
    return narrowest([home, *(each.document.collection_id for each in twins if each.document)])
