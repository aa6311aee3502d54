"""What of a person's memory would go with a question, worked out as a turn does."""

from contextlib import suppress
from dataclasses import replace

from asgiref.sync import async_to_sync
from django.conf import settings

from conversations.answering.memory_lines import Fitted, fit_recollection
from conversations.assistants.personas import find_assistant
from conversations.memory.recall.recollection import recollect
from conversations.models import Conversation
from ragchat.accounts.models import User
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.prompts import prompt_budget
from ragchat.inference.providers import NO_PROVIDER, providers_for


def would_send(user: User, question: str) -> tuple[Fitted, bool]:
    """Also whether there is a model to send it to."""
    assistant, info = find_assistant(None), None
    provider, *_ = [*providers_for(assistant.provider_id, assistant.model), NO_PROVIDER]
    if model := provider.model:
        with suppress(ChatError):
            info = async_to_sync(model.describe)()
    is_capable = bool(info and info.is_capable)
    found = recollect(
        user, Conversation(owner=user), question, profile=is_capable, kept=provider.kept
    )
    if info is None:
        found = replace(found, standing=())
        return fit_recollection(found, settings.PROMPT_TOKENS, False), bool(model)
    found = found if is_capable else found.narrowed()
    return fit_recollection(found, prompt_budget(info), is_capable), True
