"""All that one person may read within a scope, together with any files of their own.

A document is stood for by its first passage, its `opening`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from knowledge.models import Edition, Passage, Reader
from knowledge.search.candidates import Candidate
from knowledge.search.hits import COLUMNS, Hit, hits_in
from knowledge.search.query import Query
from knowledge.search.ranking import Found, search
from knowledge.search.scope import EVERYTHING, Scope, readable
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared

_ENDS_A_NAME = re.compile(r"[\w-]{1,100}\.[A-Za-z][A-Za-z0-9]{1,7}\b")
_MOST_NAMED = 10
_MOST_LANGUAGES = 12


@dataclass(frozen=True)
class Shelf:
    user: User
    scope: Scope = EVERYTHING
    own: tuple[Candidate, ...] = ()

    def search(self, query: Query, k: int) -> Found:
        return search(self.user, query, k, self.scope, self.own)

    def only(self, openings: Sequence[Hit]) -> "Shelf":
        ids = tuple(each.document_id for each in openings)
        own = tuple(each for each in self.own if each.hit.document_id in ids)
        return Shelf(self.user, replace(self.scope, documents=ids), own)

    def listing(self, words: str, start: int, count: int) -> tuple[list[Hit], int]:
        """Some of those with these words in their name or title, and how many there are."""
        own = [hit for hit in self.own_openings() if words.casefold() in hit.filename.casefold()]
        named = Q(document__filename__icontains=words) | Q(title__icontains=words)
        editions = self._editions().filter(named).order_by("document__filename")
        some = editions[max(start - len(own), 0) : max(start + count - len(own), 0)]
        return own[start : start + count] + _openings(some), len(own) + editions.count()

    def called(self, name: str) -> list[Hit]:
        """By the whole name, or failing that by a part."""
        own = [hit for hit in self.own_openings() if hit.filename == name]
        exact = own + _openings(self._editions().filter(document__filename=name))
        return exact or self.listing(name, 0, _MOST_NAMED)[0]

    def named_in(self, text: str) -> list[Hit]:
        """Those whose file name, with its ending, stands in the text."""
        if not (endings := _ENDS_A_NAME.findall(text)[:_MOST_NAMED]):
            return []
        ends_so = Q(*(("document__filename__iendswith", each) for each in endings), _connector="OR")
        found = self.own_openings() + _openings(self._editions().filter(ends_so)[:100])
        by_path = [hit for hit in found if "/" in hit.filename and _holds(text, hit.filename)]
        by_name = [hit for hit in found if _holds(text, PurePosixPath(hit.filename).name)]
        return (by_path or by_name)[:_MOST_NAMED]

    def read(self, spans: Sequence[tuple[Hit, int, int]]) -> list[Hit]:
        """For each, the passages of its document from the one position up to the other."""
        own = [
            each.hit
            for each in self.own
            if any(
                each.hit.document_id == hit.document_id and start <= each.hit.position < end
                for hit, start, end in spans
            )
        ]
        reader = Reader.of(self.user)
        stored = {
            row[0]: Hit(*row)
            for hit, start, end in spans
            if not hit.attached
            for row in _between(reader, self.scope, hit.document_id, start, end)
        }
        return own + sorted(stored.values(), key=lambda hit: hit.position)

    def whole(self, opening: Hit) -> list[Hit]:
        return self.read([(opening, 0, opening.length)])

    def languages(self) -> list[str]:
        """The commonest first."""
        return _languages(Reader.of(self.user), self.scope)

    def own_openings(self) -> list[Hit]:
        return [each.hit for each in self.own if each.hit.position == 0]

    def _editions(self) -> QuerySet[Edition]:
        return Edition.objects.filter(live=True, document__in=readable(self.user, self.scope))


@prepared
def _between(
    user: Reader, scope: Scope, document_id: UUID, start: int, end: int
) -> QuerySet[Passage, Any]:
    document = readable(user, scope).filter(pk=document_id)
    passages = Passage.objects.filter(edition__live=True, edition__document__in=document)
    return passages.filter(position__gte=start, position__lt=end).values_list(*COLUMNS)


@prepared
def _languages(user: Reader, scope: Scope) -> QuerySet[Edition, str]:
    editions = Edition.objects.filter(live=True, document__in=readable(user, scope))
    counted = editions.exclude(language="").values("language").alias(n=Count("pk"))
    return counted.order_by("-n", "language").values_list("language", flat=True)[:_MOST_LANGUAGES]


def _openings(editions: QuerySet[Edition]) -> list[Hit]:
    first = Passage.objects.filter(
        edition__in=list(editions.values_list("pk", flat=True)), position=0
    )
    return sorted(hits_in(first), key=lambda hit: hit.filename)


def _holds(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?!\w)", text, re.IGNORECASE))
