"""Which attached pictures a model that sees is given, and what an answer says of the others."""

from uuid import UUID

from conversations.answering.evidence import Evidence
from conversations.answering.exchange import Draft
from conversations.attachments.attaching import MAX_FILES
from conversations.models import Picture

BY_OCR = (
    "No model saw a picture here. It was read by text recognition (OCR), which gets only its "
    "words, and can mistake them."
)
# How servers refuse a picture: llama.cpp and Ollama with a 500, and OpenRouter with a 404.
REFUSALS = ("rejected", "server_error", "not_found", "context_overflow")
_BEST = 3


def pictures_for(evidence: Evidence) -> dict[UUID, bytes]:
    """All of the conversation's, since a follow-up may mean any. A project's, once it comes up."""
    attached, turns = evidence.attached, evidence.window.turns
    come_up = {hit.document_id for hit in (*evidence.files_meant, *evidence.found.hits[:_BEST])}
    follows = {ground.attachment_id for turn in turns[-1:] for ground in turn.grounds}
    wanted = [
        pk
        for pk in attached.pictures
        if pk not in attached.of_the_project or pk in come_up | follows
    ]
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
