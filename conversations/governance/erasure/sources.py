"""Erases a document or an attached file, and the answers that rest on it."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Least

from conversations.assistants.models import Step
from conversations.governance.erasure import lineage
from conversations.governance.erasure.removal import Removal
from conversations.memory.state import lock_memory
from conversations.models import Attachment, Basis, Conversation, Source, Trace, Turn
from knowledge.library.documents import remove_document
from knowledge.models import Document, Passage
from ragchat.accounts.encryption import seal

REMOVED = "*A quotation was removed here, because its document was deleted.*"
ERASED = "*This answer was erased, because the text that it rested on was deleted.*"


def erase_document(removal: Removal, document_id: UUID) -> None:
    """The index lock, which every erasure holds, keeps the document from changing meanwhile."""
    found = Document.objects.filter(pk=document_id)
    erase_answers(removal, Q(document=document_id))
    while not (removal.is_preview or _lock_if_unused(document_id)):
        erase_answers(removal, Q(document=document_id))
    if document := found.first():
        passages = Passage.objects.filter(edition__document=document).count()
        removal.erased.update(documents=1, passages=passages)
        if not removal.is_preview:
            remove_document(document)


@transaction.atomic
def _lock_if_unused(document_id: UUID) -> bool:
    """No answer can then be linked to it. If one just was, that one's locks must come first."""
    list(Document.objects.filter(pk=document_id).select_for_update().values_list("pk"))
    is_used = any(links.objects.filter(document=document_id).exists() for links in (Basis, Source))
    transaction.set_rollback(is_used)
    return not is_used


def erase_outdated(removal: Removal, document_id: UUID, before: int) -> None:
    """The mark stops what has no row to erase: an unstored answer, a held copy, an import."""
    if not removal.is_preview:
        unmarked = Document.objects.filter(pk=document_id, erased_before__lt=before)
        unmarked.update(erased_before=Least("revision", before))  # a restored one may be older
    erase_answers(removal, Q(document=document_id, revision__lt=before))


def erase_answers(removal: Removal, origin: Q) -> None:
    """The answers that rest on it, and its passages in those that were only shown it."""
    bases, sources = Basis.objects.filter(origin), Source.objects.filter(origin)
    linked = Q(pk__in=bases.values("answer")) | Q(pk__in=sources.values("answer"))
    for answers in removal.batches(Turn.objects.filter(linked)):
        owner_ids = list(answers.order_by("owner").values_list("owner", flat=True).distinct())
        if not removal.is_preview:
            for owner_id in owner_ids:
                lock_memory(owner_id)
            # An answer in flight has then either ended, or will find that it was interrupted.
            list(answers.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        resting = answers.filter(pk__in=bases.values("answer"))
        lineage.erase_digests(removal, resting)
        lineage.erase_reported(removal, resting)
        removal.delete(Trace.objects.filter(answer__in=resting))
        lineage.bar_from_recall(removal, resting)
        ended = resting.exclude(status=Turn.Status.STREAMING)
        removal.erased["answers"] += ended.count()
        # An imported quotation has no sources to say which of its paragraphs is from where.
        in_parts = Q(mode=Turn.Mode.QUOTED, pk__in=sources.values("answer"))
        _remove_quotes(removal, ended.filter(in_parts), sources)
        for owner_id in owner_ids:
            _blank(removal, ended.exclude(in_parts), owner_id)
        for answer in resting.filter(status=Turn.Status.STREAMING):
            lineage.interrupt(removal, answer)
        for model in (Step, Source, Basis):
            removal.delete(model.objects.filter(answer__in=resting.exclude(mode=Turn.Mode.QUOTED)))
        removal.delete(sources.filter(answer__in=answers))
        removal.delete(bases.filter(answer__in=answers))


def _blank(removal: Removal, answers: QuerySet[Turn], owner_id: UUID) -> None:
    removal.rewrite(
        answers.filter(owner=owner_id),
        "",
        content=seal(owner_id, ERASED),
        mode=Turn.Mode.FIXED,
        notice="",
        forgotten=[],
        doubts=[],
    )


def _remove_quotes(removal: Removal, answers: QuerySet[Turn], sources: QuerySet[Source]) -> None:
    for answer in answers:
        numbers = sources.filter(answer=answer).values_list("number", flat=True)
        if (text := without_quotes(answer.content, list(numbers))) != answer.content:
            row = Turn.objects.filter(pk=answer.pk)
            removal.rewrite(row, "quotes", content=seal(answer.owner_id, text))


def without_quotes(answer: str, numbers: Collection[int]) -> str:
    """Each paragraph of a quoted answer is from one source, and ends with its number."""
    endings = tuple(f" [{number}]" for number in numbers)
    paragraphs = answer.split("\n\n")
    kept = [REMOVED if text.endswith(endings) else text for text in paragraphs]
    return answer if kept == paragraphs else "\n\n".join(dict.fromkeys(kept))


def erase_attachment(removal: Removal, attachment_id: UUID, among: Q = Q()) -> None:  # noqa: B008
    """`among` spares answers that are going anyway from being counted."""
    found = Attachment.objects.filter(pk=attachment_id)
    using = Q(pk__in=found.values("conversation")) | Q(project__in=found.values("project"))
    conversations = Conversation.objects.filter(using)
    removal.lock(conversations)
    erase_answers(removal, Q(attachment=attachment_id) & among)
    # Until now it was the file that kept these from being recalled in their project.
    for pk, at in found.exclude(conversation=None).values_list("conversation", "created_at"):
        later = Turn.objects.filter(conversation=pk, created_at__gte=at)
        lineage.bar_from_recall(removal, later.filter(role=Turn.Role.ASSISTANT))
    for pk in conversations.values_list("pk", flat=True):
        lineage.tell_sockets(removal, pk)
    _delete(removal, found)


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
