"""Erases a document, and its sentences in the answers that quoted it."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from conversations.governance.erasure import lineage
from conversations.governance.erasure.lineage import bar_from_recall
from conversations.governance.erasure.removal import Removal
from conversations.memory.state import lock_memory
from conversations.models import Attachment, Conversation, Source, Turn
from knowledge.library.documents import remove_document
from knowledge.models import Document, Passage
from ragchat.accounts.encryption import seal

REMOVED = "*A quotation was removed here, because its document was deleted.*"


def erase_document(removal: Removal, document_id: UUID) -> None:
    """The index lock, which every erasure holds, keeps the document from changing meanwhile."""
    found = Document.objects.filter(pk=document_id)
    sources = Source.objects.filter(document=document_id)
    erase_sources(removal, sources)
    # Once the document is locked no answer can add it as a source, but one may just have.
    document = (found if removal.is_preview else found.select_for_update()).first()
    if document is None:
        return
    removal.erased.update(
        documents=1, passages=Passage.objects.filter(edition__document=document).count()
    )
    if not removal.is_preview:
        erase_sources(removal, sources)
        remove_document(document)


def without_quotes(answer: str, numbers: Collection[int]) -> str:
    """Each paragraph of a quoted answer is from one source, and ends with its number."""
    endings = tuple(f" [{number}]" for number in numbers)
    paragraphs = answer.split("\n\n")
    kept = [REMOVED if text.endswith(endings) else text for text in paragraphs]
    return answer if kept == paragraphs else "\n\n".join(dict.fromkeys(kept))


def erase_sources(removal: Removal, sources: QuerySet[Source]) -> None:
    for answers in removal.batches(Turn.objects.filter(pk__in=sources.values("answer"))):
        if not removal.is_preview:
            for owner_id in answers.order_by("owner").values_list("owner", flat=True).distinct():
                lock_memory(owner_id)
            # An answer in flight then sees, as it is stored, that its source is gone.
            list(answers.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        for answer in answers.filter(mode=Turn.Mode.QUOTED):
            numbers = sources.filter(answer=answer).values_list("number", flat=True)
            if (text := without_quotes(answer.content, list(numbers))) != answer.content:
                row = Turn.objects.filter(pk=answer.pk)
                removal.rewrite(row, "quotes", content=seal(answer.owner_id, text))
        bar_from_recall(removal, answers)
        removal.delete(sources.filter(answer__in=answers))


def erase_attachment(removal: Removal, attachment_id: UUID) -> None:
    found = Attachment.objects.filter(pk=attachment_id)
    conversation_id = found.values_list("conversation", flat=True).first()
    if conversation_id is None:
        return
    removal.lock(Conversation.objects.filter(pk=conversation_id))
    sources = Source.objects.filter(attachment=attachment_id)
    lineage.erase_digests(removal, Turn.objects.filter(pk__in=sources.values("answer")))
    erase_sources(removal, sources)
    _delete(removal, found)
    lineage.tell_sockets(removal, conversation_id)


def erase_attachments_in(removal: Removal, conversations: QuerySet[Conversation]) -> None:
    """Their turns are going too, so no quotation is left to remove."""
    _delete(removal, Attachment.objects.filter(conversation__in=conversations))
    if not removal.is_preview:
        conversations.filter(had_attachments=True).update(had_attachments=False)


def _delete(removal: Removal, attachments: QuerySet[Attachment]) -> None:
    if removal.is_preview:
        return removal.delete(attachments)
    # Locked, so that a worker cannot add passages meanwhile. One by one, as a hold copies each.
    for pk in list(attachments.select_for_update().values_list("pk", flat=True)):
        removal.delete(Attachment.objects.filter(pk=pk))
    return None
