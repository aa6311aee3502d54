"""The files that a conversation uses, and their passages as a search takes them."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby

import numpy as np
from django.db.models import Q

from conversations.models import Attachment, AttachmentPassage, Conversation
from knowledge.search.candidates import Candidate
from knowledge.search.hits import Hit
from ragchat.inference.configured import embedder
from ragchat.inference.encoder import Floats


def take_up_files(conversation: Conversation) -> list[Attachment]:
    """Its own and its project's, oldest first. With neither, this costs no query."""
    if not (conversation.had_attachments or conversation.project_id):
        return []
    held = Q(conversation=conversation) | Q(conversation=None, project=conversation.project_id)
    files = list(Attachment.objects.filter(held).order_by("created_at"))
    if files and not conversation.had_attachments:
        conversation.had_attachments = True
        Conversation.objects.filter(pk=conversation.pk).update(had_attachments=True)
    return files


def passages_of(head_starts: Mapping[Attachment, float]) -> list[Candidate]:
    ready = [file for file in head_starts if file.status == Attachment.Status.READY]
    rows = AttachmentPassage.objects.filter(attachment__in=ready).order_by("attachment", "position")
    by_file = {pk: list(its) for pk, its in groupby(rows, lambda row: row.attachment_id)}
    return [
        Candidate(
            _hit(file, row, len(by_file[file.pk])),
            Counter(row.terms.split()),
            _vector(file, row),
            head_starts[file],
        )
        for file in ready
        for row in by_file.get(file.pk, ())
    ]


def _hit(file: Attachment, passage: AttachmentPassage, length: int) -> Hit:
    return Hit(
        passage_id=-passage.pk,  # so that it is never taken for one in the index
        document_id=file.pk,
        filename=file.filename,
        title=file.title,
        page=passage.page,
        heading=passage.heading,
        text=passage.text,
        position=passage.position,
        length=length,
        terms=passage.terms,
        attached=True,
    )


def _vector(file: Attachment, passage: AttachmentPassage) -> Floats | None:
    if file.embedder != embedder().id:
        return None
    return np.frombuffer(passage.vector, np.float16).astype(np.float32)
