"""Erases an attached file, and its sentences in the answers that quoted it."""

from uuid import UUID

from django.db.models import QuerySet

from conversations.governance import derived
from conversations.governance.documents import erase_sources
from conversations.governance.removal import Removal
from conversations.models import Attachment, Conversation, Source, Turn


def erase_attachment(removal: Removal, attachment_id: UUID) -> None:
    found = Attachment.objects.filter(pk=attachment_id)
    conversation_id = found.values_list("conversation", flat=True).first()
    if conversation_id is None:
        return
    derived.lock_conversation(removal, conversation_id)
    sources = Source.objects.filter(attachment=attachment_id)
    derived.erase_digests(removal, Turn.objects.filter(pk__in=sources.values("answer")))
    erase_sources(removal, sources)
    _delete(removal, found)
    derived.tell_sockets(removal, conversation_id)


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
