"""A conversation's attached passages, decrypted for one search."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from conversations.models import Attachment, AttachmentPassage, Conversation
from knowledge.search.candidates import Candidate
from ragchat.inference.configured import embedder


def files_of(conversation: Conversation) -> list[Attachment]:
    """Costs no query in a conversation that never had one."""
    if not conversation.had_attachments:
        return []
    return list(conversation.attachments.order_by("created_at"))


def passages_of(files: Sequence[Attachment], head_start: float = 0) -> tuple[Candidate, ...]:
    """In the order of the files, and of the text in each."""
    return tuple(
        _candidate(file, passage, head_start)
        for file in files
        if file.status == Attachment.Status.READY
        for passage in file.passages.order_by("position")
    )


def _candidate(file: Attachment, passage: AttachmentPassage, head_start: float) -> Candidate:
    vector = np.frombuffer(passage.vector, np.float16).astype(np.float32)
    return Candidate(
        passage_id=-passage.pk,  # so that it is never taken for one in the index
        document_id=file.pk,
        filename=file.filename,
        title=file.title,
        page=passage.page,
        heading=passage.heading,
        text=passage.text,
        terms=Counter(passage.terms.split()),
        vector=vector if file.embedder == embedder().id else None,
        attached=True,
        head_start=head_start,
    )
