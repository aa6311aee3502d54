"""What an admin who handles a leak may ask. Each question takes a reason, and is logged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from conversations.governance.models import Inquiry, Look
from conversations.history.checking.wordings import words_of
from knowledge.models import Document, Passage, Sighting
from knowledge.search.terms import terms_of
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Refusal

_BETWEEN = 2  # middle names


@dataclass
class Mention:
    document: Document
    passages: int = 0
    excerpt: str = ""


@transaction.atomic
def who_was_given(document_id: UUID, admin: User, reason: str) -> list[Sighting]:
    """Each of them is shown the reason."""
    found = Sighting.objects.filter(document_id=document_id).select_related("owner")
    sightings = list(found.order_by("owner__username", "first_on"))
    Look.objects.bulk_create(
        Look(owner_id=pk, admin=admin, reason=reason, what=Look.What.SIGHTING)
        for pk in {each.owner_id for each in sightings}
    )
    Inquiry.objects.create(owner=admin, document_id=document_id, reason=reason)
    record("document.sightings_read", admin.pk, document_id)
    return sightings


def documents_naming(name: str, admin: User, reason: str) -> list[Mention]:
    """Its words in any order, whatever their case or accents. The name itself is not kept."""
    if not (wanted := words_of(name)):
        raise Refusal("Give a name in letters.")
    with transaction.atomic():
        Inquiry.objects.create(owner=admin, reason=reason)
        record("documents.searched_for_a_name", admin.pk, None)
    documents = {each.pk: each for each in Document.objects.select_related("collection")}
    found = {pk: Mention(d) for pk, d in documents.items() if _names(d.filename, wanted)}
    for pk, text in _passages_with(name):
        line = next((each for each in text.splitlines() if _names(each, wanted)), "")
        if pk in documents and (line or _names(text, wanted)):
            mention = found.setdefault(pk, Mention(documents[pk]))
            mention.passages += 1
            mention.excerpt = mention.excerpt or line or text
    return sorted(found.values(), key=lambda each: each.document.filename)


def _passages_with(name: str) -> Iterator[tuple[UUID | None, str]]:
    terms = [term for word in re.findall(r"[^\W\d_]+", name) for term in terms_of(word.lower())]
    likely = Passage.objects.filter(
        *(Q(terms__contains=term) for term in terms), edition__live=True
    )
    rows = likely.order_by("position").values_list("edition__document", "heading", "text")
    return ((pk, f"{heading}\n{text}") for pk, heading, text in rows.iterator())


def _names(text: str, wanted: list[str]) -> bool:
    words, is_a_row = words_of(text), "; " in text and ": " in text and "\n" not in text
    reach = len(words) if is_a_row else len(wanted) + _BETWEEN
    starts = (place for place, word in enumerate(words) if word in wanted)
    return any(set(wanted) <= set(words[place : place + reach]) for place in starts)
