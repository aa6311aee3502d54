from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from conversations.assistants.personas import find_assistant
from conversations.attachments.attaching import MAX_MEGABYTES
from conversations.doors.pages.privacy import terms_of_memory
from conversations.doors.rest.conversations import list_assistants
from conversations.governance.retention import days_kept
from conversations.history.conversations import MAX_TITLE_LENGTH
from conversations.models import Conversation
from conversations.operations.dictation import prepare_dictation
from conversations.operations.ratings import MAX_COMMENT_LENGTH
from knowledge.api.pages import UPLOADER
from knowledge.models import Document
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.inference.providers import providers_for
from ragchat.inference.speech import MAX_SECONDS


@page_for(Role.MEMBER)
def chat(request: HttpRequest, user: User, conversation_id: UUID | None = None) -> HttpResponse:
    visible = Conversation.objects.visible_to(user)
    conversation = get_object_or_404(visible, pk=conversation_id) if conversation_id else None
    assistant = find_assistant(conversation.assistant_id if conversation else None)
    context = {
        "conversation": conversation,
        "has_model": bool(providers_for(assistant.provider_id)),
        "transcriber": prepare_dictation(),
        "max_recording_seconds": MAX_SECONDS,
        "has_documents": Document.objects.visible_to(user).filter(editions__live=True).exists(),
        "temporary_ends": _when_temporary_ends(user),
        "assistants": list_assistants(user).plain()["results"],
        "max_question_length": MAX_QUESTION_LENGTH,
        "max_comment_length": MAX_COMMENT_LENGTH,
        "attachment_megabytes": MAX_MEGABYTES,
        "max_title_length": MAX_TITLE_LENGTH,
    }
    return render(request, "conversations/chat.html", context | UPLOADER | terms_of_memory(user))


def _when_temporary_ends(user: User) -> str:
    days = days_kept(user, "temporary_conversations")
    if days is None:
        return "when you delete it"
    return "after a day unused" if days == 1 else f"after {days} days unused"
