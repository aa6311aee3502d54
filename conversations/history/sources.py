"""The sources of answers, as far as their owner may still read them."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from conversations.models import Source, Turn
from knowledge.models import Document
from knowledge.search.scope import reads_everything
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared


def readable_sources(turns: Sequence[Turn]) -> dict[UUID, list[Source]]:
    """Access may have ended since an answer was given, and its sources are then left out."""
    used = _sources([turn.pk for turn in turns if not turn.declined])
    readable = _readable_documents(turns[0].owner_id, used) if used else set()
    sources = defaultdict(list)
    for source in used:
        if source.attachment_id or source.document_id in readable:
            sources[source.answer_id].append(source)
    return sources


def _readable_documents(owner_id: UUID, sources: Sequence[Source]) -> set[UUID]:
    used = {source.document_id for source in sources if source.document_id}
    # The account may have been erased since the turns were read.
    if not (owners := _user(owner_id)):
        return set()
    if reads_everything(owners[0]):
        return used
    documents = Document.objects.visible_to(owners[0])
    return set(documents.filter(pk__in=used).values_list("pk", flat=True))


@prepared
def _user(pk: UUID) -> QuerySet[User]:
    return User.objects.filter(pk=pk)


@prepared
def _sources(answer_ids: list[UUID]) -> QuerySet[Source]:
    return Source.objects.filter(answer__in=answer_ids).select_related("document", "attachment")
