"""An assistant as one turn uses it: read once, and then immutable."""

from dataclasses import dataclass
from uuid import UUID

from conversations.assistants.models import DEFAULT_ASSISTANT_ID, Assistant, Tool
from knowledge.search.scope import EVERYTHING, Scope
from ragchat.base.errors import NotFound

_NO_COLLECTION = UUID(int=0)


@dataclass(frozen=True)
class Persona:
    id: UUID = DEFAULT_ASSISTANT_ID
    instructions: str = ""
    model: str = ""
    rewrite_prompt: str = ""
    scope: Scope = EVERYTHING  # it only narrows what the person may read
    general_knowledge: bool = False
    searches_again: bool = False
    tools: tuple[Tool, ...] = ()


def find_assistant(assistant_id: UUID | None) -> Assistant:
    found = Assistant.objects.filter(pk=assistant_id or DEFAULT_ASSISTANT_ID).first()
    if found is None:
        raise NotFound("This assistant does not exist, or was deleted.")
    return found


def persona_of(assistant: Assistant) -> Persona:
    scope = EVERYTHING
    if assistant.is_narrowed:
        chosen = tuple(assistant.collections.values_list("pk", flat=True))
        scope = Scope(collections=chosen or (_NO_COLLECTION,))
    return Persona(
        assistant.pk,
        assistant.instructions,
        assistant.model,
        assistant.rewrite_prompt,
        scope,
        assistant.general_knowledge,
        assistant.searches_again,
        tuple(assistant.tools.select_related("server")) if assistant.has_tools else (),
    )
