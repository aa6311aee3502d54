"""What an MCP client can do. A tool's docstring and fields are what its model is shown."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field

from conversations.answering.exchange import unstored_exchange
from conversations.answering.remembering.forgetting import NOTHING, target_of
from conversations.answering.replies import counted
from conversations.governance.confirming import forget_now
from conversations.governance.erasure.targets import find_memory
from conversations.history.window import Window
from conversations.memory.facts.changes import add_by_program
from conversations.memory.reading.claims import MAX_FACT_LENGTH
from conversations.memory.reading.matters import sensitive_sentences
from conversations.memory.recall.meant import Forgettable
from conversations.memory.recall.recollection import recollect
from conversations.memory.recall.search import FACT, Memory
from conversations.memory.state import state_of
from conversations.models import Conversation
from knowledge.api.search import HitShape
from knowledge.library.sightings import note_sightings
from knowledge.models import Sighting
from knowledge.search.query import MAX_QUESTION_LENGTH, build_query
from knowledge.search.ranking import search
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.text import clean_line
from ragchat.inference.embedder import EmbedderUnavailable
from ragchat.inference.providers import reading_model


def _line(text: str) -> str:
    if not (line := clean_line(text)):
        raise ValueError("it is empty")
    return line


Question = Annotated[str, Field(max_length=MAX_QUESTION_LENGTH), AfterValidator(_line)]
Statement = Annotated[str, Field(max_length=MAX_FACT_LENGTH), AfterValidator(_line)]


class Tool(BaseModel):
    only_reads: ClassVar[bool] = False
    erases: ClassVar[bool] = False

    @abstractmethod
    def run(self, user: User) -> dict[str, Any]: ...


class SearchTool(Tool):
    """Search the organisation's documents. Returns the closest passages, best first, even if none
    of them answers the question."""

    only_reads = True
    query: Question = Field(description="A question that stands alone")
    k: int = Field(5, ge=1, le=50, description="How many passages to return")

    def run(self, user: User) -> dict[str, Any]:
        hits = search(user, build_query(self.query, []), self.k).hits
        note_sightings(user, (hit.document_id for hit in hits), Sighting.How.SEARCH)
        return {"results": [HitShape.of(hit).plain() for hit in hits]}


class RecallTool(Tool):
    """Recall facts about the user, and what was said in their conversations, that bear on a
    question. Also returns the standing facts, which always apply."""

    only_reads = True
    query: Question = Field(description="A question as the user would ask it: Where do I live?")

    def run(self, user: User) -> dict[str, Any]:
        state = state_of(user.pk)
        if not state.is_active:
            raise Conflict(f"Memory is {state.in_force}. Only the user can turn it on, in ragchat.")
        found = recollect(user, Conversation(owner=user), self.query)
        # Only the person's own question can call up something sensitive, never a model's.
        plain = [m for m in found.relevant if not _may_be_sensitive(m)]
        return {
            "results": [_describe_memory(memory) for memory in plain],
            "standing": [_describe_memory(memory) for memory in found.standing],
        }


class RememberTool(Tool):
    """Remember one fact about the user. If its status is proposed, it is not used until they
    approve it in ragchat."""

    text: Statement = Field(description="In the user's own voice: I live in Leeds")

    def run(self, user: User) -> dict[str, Any]:
        fact = add_by_program(user, self.text)
        status = "current" if fact.approved else "proposed"
        return {"id": str(fact.pk), "text": fact.text, "status": status}


class ForgetTool(Tool):
    """Forget something about the user, for good. Give either an id or what it is about."""

    erases = True
    id: UUID | None = Field(None, description="One memory's id, from recall or remember")
    about: Statement | None = Field(None, description="Forgets all that holds these words: my boat")

    def run(self, user: User) -> dict[str, Any]:
        if self.id and not self.about:
            receipt = forget_now(find_memory(user, self.id), None)
            return {"outcome": f"It is forgotten. {receipt.note * receipt.held}".strip()}
        if self.id or not self.about:
            raise Refusal("Give either id or about.")
        exchange = unstored_exchange(user, self.about, Window())
        known = Forgettable(exchange.question)
        meant = known.about(self.about)
        if not (meant.memories and meant.is_sure):  # nobody is there to be asked
            return {"outcome": NOTHING.text}
        target = target_of(exchange, known.with_all_that_tells(meant.memories))
        receipt = forget_now(target, None, [fact.row.pk for fact in known.facts])
        facts = counted(len(target.fact_ids), "fact")
        outcome = f"I have forgotten {facts}, and will not recall what you said about that."
        return {"outcome": f"{outcome} {receipt.note * receipt.held}".strip()}


TOOLS: dict[str, type[Tool]] = {
    "search": SearchTool,
    "recall": RecallTool,
    "remember": RememberTool,
    "forget": ForgetTool,
}


def _may_be_sensitive(memory: Memory) -> bool:
    """A turn that no model has read was kept for the person's own eyes, so it is judged here."""
    if memory.kind == FACT or reading_model():
        return memory.sensitive
    try:
        return bool(sensitive_sentences(memory.text))
    except EmbedderUnavailable:
        return True


def _describe_memory(memory: Memory) -> dict[str, Any]:
    return {
        "kind": memory.kind,
        "id": str(memory.id),
        "text": memory.text,
        "said_by": memory.speaker or memory.role,
        "said_at": memory.said_at.isoformat(),
        "held_until": memory.held_until and memory.held_until.isoformat(),
    }
