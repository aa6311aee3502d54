"""ragchat's own tools, with which a capable model looks again. Each reads only from the shelf."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from conversations.answering.exchange import Exchange
from conversations.answering.tools.mcp_client import ToolFailed
from conversations.answering.tools.tables import TableQuery, query_tables
from conversations.memory.recall.recollection import recollect
from conversations.memory.recall.search import Memory
from knowledge.search.hits import Hit
from knowledge.search.query import build_query
from knowledge.search.shelf import Shelf
from ragchat.inference.tool_calls import ToolSpec

_SEARCHED = 8
_LISTED = 50
_READ = 200  # more than ever fit


@dataclass(frozen=True)
class Looking:
    exchange: Exchange
    shelf: Shelf
    window_start: int


@dataclass(frozen=True)
class Seen:
    passages: Sequence[Hit] = ()  # as many of the first as fit are shown
    memories: Sequence[Memory] = ()
    # Where they are some of a longer run: the place of the first in it, and its length.
    start: int = 1
    total: int = 0


class OwnTool(BaseModel):
    name: ClassVar[str]

    @abstractmethod
    def look(self, at: Looking) -> Seen: ...

    @classmethod
    def spec(cls) -> ToolSpec:
        schema = cls.model_json_schema()
        description = " ".join(schema.pop("description").split())
        return ToolSpec(cls.name, description, _plain(schema, schema.pop("$defs", {})))


class Search(OwnTool):
    """Search the documents, by meaning and by words."""

    name = "search_documents"
    query: str = Field(min_length=1, description="A question that stands alone")
    document: str = Field("", description="Only in this one")

    def look(self, at: Looking) -> Seen:
        shelf = at.shelf.only(_called(at, self.document)) if self.document else at.shelf
        return Seen(shelf.search(build_query(self.query, []), _SEARCHED).hits)


class Read(OwnTool):
    """Read a document or an attached file in order, or one section or page of it."""

    name = "read_document"
    document: str = Field(description="Its file name")
    section: str = Field("", description="Words of a heading")
    page: int = 0
    start: int = Field(1, ge=1, description="The passage to go on from")

    def look(self, at: Looking) -> Seen:
        passages = _passages(at, self.document, self.section)
        passages = [hit for hit in passages if self.page in (0, hit.page)]
        return Seen(passages[self.start - 1 :][:_READ], start=self.start, total=len(passages))


class List(OwnTool):
    """List the documents, with their titles and dates."""

    name = "list_documents"
    containing: str = Field("", description="Only those with this in their name or title")
    start: int = Field(1, ge=1, le=10**9)

    def look(self, at: Looking) -> Seen:
        openings, total = at.shelf.listing(self.containing, self.start - 1, _LISTED)
        named = [_result(hit, hit.filename, heading="", page=None) for hit in openings]
        return Seen(named, start=self.start, total=total)


class Table(TableQuery, OwnTool):
    """Count, sum or filter the rows of a table or spreadsheet, exactly and over all of them."""

    name = "query_table"
    document: str = Field(description="Its file name")
    section: str = Field("", description="The sheet or heading, if there are several")

    def look(self, at: Looking) -> Seen:
        results = query_tables(_passages(at, self.document, self.section), self)
        return Seen([_result(hit, text) for hit, text in results], total=len(results))


class Recall(OwnTool):
    """Search what the user has said in earlier conversations."""

    name = "search_memory"
    query: str = Field(min_length=1, description="A question that stands alone")

    def look(self, at: Looking) -> Seen:
        """Only the person's own question can call up something sensitive, never a model's."""
        user, conversation = at.exchange.user, at.exchange.question.conversation
        kept, start = at.exchange.provider.kept, at.window_start
        found = recollect(user, conversation, self.query, start, looks_back=True, kept=kept)
        return Seen(memories=[memory for memory in found.relevant if not memory.sensitive])


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some servers refuse, or what would only cost tokens."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    left_out = ("title", "default", "minLength", "maxItems", "minimum", "maximum")
    return {k: _plain(value, definitions) for k, value in schema.items() if k not in left_out}


OWN_TOOLS: dict[str, type[OwnTool]] = {t.name: t for t in (Search, Read, List, Table, Recall)}
OWN_SPECS = [tool.spec() for tool in OWN_TOOLS.values()]


def _called(at: Looking, name: str) -> list[Hit]:
    if not (name.strip() and (openings := at.shelf.called(name.strip()))):
        raise ToolFailed("There is no document of that name. List the documents to see theirs.")
    return openings


def _passages(at: Looking, name: str, section: str) -> list[Hit]:
    opening, *others = _called(at, name)
    if any(each.filename != opening.filename for each in others):
        raise ToolFailed("Several documents have that in their name. List them, and give one.")
    passages = [hit for each in (opening, *others) for hit in at.shelf.whole(each)]
    return [hit for hit in passages if section.casefold() in hit.heading.casefold()]


def _result(hit: Hit, text: str, **changes: Any) -> Hit:
    """A source that is about its document, and so is no part of it."""
    return replace(hit.saying(text), length=0, **changes)
