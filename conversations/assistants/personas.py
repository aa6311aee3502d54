"""An assistant as one turn uses it: read once, and then immutable."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from conversations.assistants.models import DEFAULT_ASSISTANT_ID, Assistant, Tool
from knowledge.models import Collection, Document
from knowledge.search.scope import EVERYTHING, Scope
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound
from ragchat.base.prepared import fetch

_NO_COLLECTION = UUID(int=0)


@dataclass(frozen=True)
class Persona:
    id: UUID = DEFAULT_ASSISTANT_ID
    instructions: str = ""
    model: str = ""
    rewrite_prompt: str = ""
    scope: Scope = EVERYTHING  # it only narrows what the person may read
    general_knowledge: bool = False
    tools: tuple[Tool, ...] = ()
    provider: UUID | None = None


def find_assistant(assistant_id: UUID | None) -> Assistant:
    found = fetch(Assistant, assistant_id or DEFAULT_ASSISTANT_ID)
    if found is None:
        raise NotFound("This assistant does not exist, or was deleted.")
    return found


def assistants_for(user: User) -> list[Assistant]:
    """Not those with collections of which the person can read none. The default comes first."""
    readable = Assistant.objects.filter(collections__in=Collection.objects.visible_to(user))
    offered = Q(pk=DEFAULT_ASSISTANT_ID) | Q(collections=None) | Q(pk__in=readable)
    found = Assistant.objects.filter(offered).distinct()
    return sorted(found, key=lambda each: not each.is_default)


def left_with_nothing(collection_id: UUID) -> list[Assistant]:
    """Those that search only this collection, and would find nothing once it is deleted."""
    others = Collection.objects.exclude(pk=collection_id)
    return list(Assistant.objects.filter(collections=collection_id).exclude(collections__in=others))


def starters_for(user: User, assistant: Assistant) -> list[str]:
    """The admin's, or else some made from the titles of the newest documents."""
    if assistant.starters:
        return assistant.starters.splitlines()
    documents = (
        Document.objects.visible_to(user)
        .answering()
        .filter(verified=None, editions__live=True, editions__title__gt="")
    )
    if assistant.is_narrowed:
        documents = documents.filter(collection__in=assistant.collections.all())
    titles = documents.order_by("-created_at").values_list("editions__title", flat=True)[:12]
    return [f"Tell me about “{title}”" for title in dict.fromkeys(titles) if len(title) < 80][:4]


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
        tuple(assistant.tools.select_related("server")) if assistant.has_tools else (),
        assistant.provider_id,
    )


def still_has(persona: Persona, tool: Tool) -> bool:
    """Whether the assistant has it now, at the same address and on terms no stricter."""
    same = Tool.objects.filter(pk=tool.pk, server__url=tool.server.url, safe__gte=tool.safe)
    return Assistant.objects.filter(pk=persona.id, tools__in=same).exists()
