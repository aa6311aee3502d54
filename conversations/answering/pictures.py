"""Which attached pictures a model that sees is given, and what an answer says of the others."""

from uuid import UUID

from conversations.answering.evidence import Evidence
from conversations.answering.exchange import Draft
from conversations.attachments.attaching import MAX_FILES
from conversations.models import Picture, Source

BY_OCR = (
    "A picture here was not shown to a model. It was read by text recognition (OCR), which gets "
    "only its words, and can mistake them."
)
# How servers refuse a picture: llama.cpp and Ollama with a 500, and OpenRouter with a 404.
REFUSALS = ("rejected", "server_error", "not_found", "context_overflow")
_CLOSE = 0.3  # in meaning


def pictures_for(evidence: Evidence) -> dict[UUID, bytes]:
    """All of the conversation's, since a follow-up may mean any. A project's, once it comes up."""
    attached, last = evidence.attached, [turn.id for turn in evidence.window.turns[-1:]]
    best = [hit for hit in evidence.found.hits[:1] if hit.coverage or hit.meaning >= _CLOSE]
    come_up = {hit.document_id for hit in (*evidence.files_meant, *best)}
    cited = Source.objects.filter(answer__in=last, cited=True).values_list("attachment", flat=True)
    idle = set(attached.of_the_project).difference(come_up, cited)
    wanted = [pk for pk in attached.pictures if pk not in idle]
    wanted = sorted(wanted, key=lambda pk: pk not in come_up)[:MAX_FILES]
    stored = Picture.objects.in_bulk(wanted)
    return {pk: stored[pk].content for pk in wanted if pk in stored}


def note_on_pictures(evidence: Evidence, draft: Draft) -> str:
    """For an answer that cites one which it did not see, or that may have been asked about it."""
    attached = evidence.attached
    if not (unseen := set(attached.pictures).difference(draft.pictures)):
        return ""
    meant = [*evidence.files_meant, *(draft.sources[number - 1] for number in draft.cited())]
    was_missed = draft.declined and unseen.difference(attached.of_the_project)
    return BY_OCR if was_missed or any(hit.document_id in unseen for hit in meant) else ""
