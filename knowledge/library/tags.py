"""Labels on documents. They narrow a search, and give or deny no access."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Count

from knowledge.library.documents import lock_document
from knowledge.models import Document, Tag
from ragchat.accounts.models import User
from ragchat.base.errors import Refusal

MAX_TAG_LENGTH = 50


def checked_tags(names: Iterable[str]) -> set[str]:
    tags = {Tag.normalise(name) for name in names} - {""}
    # The page shows and takes a document's tags as one line, with commas between them.
    if any(len(tag) > MAX_TAG_LENGTH or "," in tag for tag in tags):
        raise Refusal(f"A tag has up to {MAX_TAG_LENGTH} characters, and no comma.")
    return tags


@transaction.atomic
def add_tags(document: Document, names: Iterable[str]) -> None:
    lock_document(document)
    tags = [Tag(document=document, name=name) for name in checked_tags(names)]
    Tag.objects.bulk_create(tags, ignore_conflicts=True)


@transaction.atomic
def set_tags(document: Document, names: Iterable[str]) -> None:
    lock_document(document)
    document.tags.all().delete()
    add_tags(document, names)


def tag_counts(user: User) -> dict[str, int]:
    """By name, over the documents that this person can read."""
    tags = Tag.objects.filter(document__in=Document.objects.visible_to(user))
    return dict(tags.values_list("name").annotate(Count("pk")).order_by("name"))
