"""A stored passage, with all that an answer needs to know of its document."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Passage

COLUMNS = (
    "pk",
    "edition__document",
    "edition__document__filename",
    "edition__title",
    "page",
    "heading",
    "text",
    "position",
    "edition__length",
    "edition__dated",
    "edition__document__updated_at",
    "edition__document__revision",
    "edition__document__verified__verified_at",
    "edition__document__address",
    "terms",
)


@dataclass(frozen=True)
class Hit:
    passage_id: int
    document_id: UUID
    filename: str
    title: str
    page: int | None
    heading: str
    text: str
    position: int = 0
    # Its document's.
    length: int = 0
    dated: str = ""
    uploaded: datetime | None = None
    revision: int = 0
    verified_at: datetime | None = None  # if it is a verified answer, whose title is its question
    address: str = ""
    terms: str = ""  # the passage's, with spaces between; empty if they are not known
    attached: bool = False  # from outside the index; `document_id` is then its file's
    # Against the question that found it.
    score: float = 0
    meaning: float = 0  # closeness to the question alone: 0 is unrelated, and 1 the same
    coverage: float = 0  # the share of the question's words that it holds, by their rarity
    fits: bool = False  # that it is a verified answer, and plainly to this question

    def saying(self, text: str) -> "Hit":
        return replace(self, text=text, terms="")


def hits_in(passages: QuerySet[Passage]) -> list[Hit]:
    live = passages.filter(edition__live=True).order_by("position")
    return [Hit(*row) for row in live.values_list(*COLUMNS)]
