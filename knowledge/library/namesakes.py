"""Which stored document an upload is a version of."""

from uuid import UUID

from django.db.models import Q, QuerySet

from knowledge.models import DEFAULT_COLLECTION_ID, Document
from ragchat.base.errors import Conflict
from ragchat.base.prepared import prepared


def find_namesake(filename: str, sha256: str, collection_id: UUID | None) -> Document | None:
    """A collection narrows the search to the documents that are in it, or were moved out of it.

    Otherwise a file meant for a few could take the place of one that everyone reads.
    """
    groups = [_called(filename), _once_called(filename)]
    if below_folder := filename.partition("/")[2]:
        groups.append(_without_a_folder(below_folder))
    for found in groups:
        if collection_id:
            found = [each for each in found if _has_been_in(each, collection_id)]
        if found:
            return _likeliest(found, sha256, collection_id or DEFAULT_COLLECTION_ID)
    return None


@prepared
def _called(filename: str) -> QuerySet[Document]:
    return Document.objects.filter(filename=filename)


@prepared
def _once_called(filename: str) -> QuerySet[Document]:
    # A replacement gives a document its name at once, even one that then fails.
    failed = Q(status=Document.Status.FAILED, original_name=filename)
    return Document.objects.filter(Q(short_name=filename) | failed)


@prepared
def _without_a_folder(filename: str) -> QuerySet[Document]:
    """Only until one folder has claimed it: in any other, that name is another document."""
    return Document.objects.filter(short_name=filename, filename=filename)


def name_for(document: Document, filename: str) -> str:
    """A document gains its folder's name, and does not lose it to an upload under the short one."""
    return document.filename if filename == document.short_name else filename


def _likeliest(documents: list[Document], sha256: str, collection_id: UUID) -> Document:
    unchanged = [each for each in documents if each.sha256 == sha256]
    among = unchanged or documents
    among = (
        [each for each in among if each.collection_id == collection_id]
        or [each for each in among if _has_been_in(each, collection_id)]
        or among
    )
    if len(among) > 1 and not unchanged:
        places = ", ".join(sorted(f"“{each.collection.name}”" for each in among))
        raise Conflict(f"Several documents have this name, in {places}. Choose the collection.")
    return among[0]


def _has_been_in(document: Document, collection_id: UUID) -> bool:
    return document.collection_id == collection_id or str(collection_id) in document.moved_from
