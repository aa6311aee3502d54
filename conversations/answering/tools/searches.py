"""ragchat's own tools: searching the documents and the person's memory again within a turn."""

from collections.abc import Sequence

from conversations.answering.exchange import Exchange
from conversations.answering.prompt import fit_memories, fit_sources, worth_sending
from conversations.attachments.attaching import files_of, passages_of
from conversations.memory.reading.sensitive import sensitive_kinds
from conversations.memory.recall.recollection import recollect
from conversations.memory.recall.search import Memory
from knowledge.search.query import build_query
from knowledge.search.ranking import Hit, search
from ragchat.inference.tool_calls import ToolSpec

_QUERY = {
    "type": "object",
    "properties": {"query": {"type": "string", "description": "A question that stands alone"}},
    "required": ["query"],
}
DOCUMENTS = ToolSpec(
    "search_documents",
    "Search the organisation's documents for something that the sources so far do not say.",
    _QUERY,
)
MEMORY = ToolSpec(
    "search_memory", "Search what the user has said in earlier conversations.", _QUERY
)
_MOST_NEW = 3


def more_sources(
    exchange: Exchange, query: str, known: Sequence[Hit], tokens: int
) -> tuple[tuple[Hit, ...], str]:
    """They are numbered on from the known ones, so that the answer can cite them alike."""
    attached = passages_of(files_of(exchange.question.conversation))
    found = search(exchange.user, build_query(query, []), 10, exchange.persona.scope, attached)
    ids = {hit.passage_id for hit in known}
    new = [hit for hit in worth_sending(found.hits) if hit.passage_id not in ids]
    return fit_sources(new[:_MOST_NEW], tokens, first_number=len(known) + 1)


def more_memories(
    exchange: Exchange, query: str, known: Sequence[Memory], window_start: int, tokens: int
) -> tuple[tuple[Memory, ...], str]:
    """Only the person's own question can call up something sensitive, never a model's."""
    found = recollect(exchange.user, exchange.question.conversation, query, window_start)
    ids = {memory.id for memory in known}
    new = [
        memory
        for memory in found.relevant
        if memory.id not in ids and not memory.sensitive and not sensitive_kinds(memory.text)
    ]
    return fit_memories(new, tokens)
