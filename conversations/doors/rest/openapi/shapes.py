"""The JSON that routes give, for the schema alone. Tests hold real replies against it.

A field's docstring describes it, and one that is `optional()` may be left out.
"""

from datetime import date, datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, create_model


def _without_titles(schema: dict[str, Any]) -> None:
    """Generators name types after titles, and many different fields are called Status."""
    for each in (schema, *schema["properties"].values()):
        each.pop("title", None)


def optional() -> Any:
    return Field(default_factory=lambda: None)


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_extra=_without_titles)


def list_of(item: Any) -> type[Shape]:
    after = Field(description="The address of the next page")
    fields: dict[str, Any] = {"results": list[item], "next": (str | None, after)}
    return create_model(f"{item.__name__}List", __base__=Shape, **fields)


class Error(Shape):
    detail: str
    code: str = optional()


class Status(Shape):
    pending_jobs: int
    """0 when all background work is done"""
    failed_extractions: int


# People

ConsentChoice = Literal["off", "paused", "review", "on"]


class Me(Shape):
    id: UUID
    username: str
    role: Literal["member", "staff", "admin"]


class Wording(Shape):
    id: int
    text: str


class Consent(Shape):
    memory: ConsentChoice
    chosen: bool
    earlier_conversations: int
    """How many have not been learned from"""
    wording: Wording


class Learning(Shape):
    conversations: int


class Periods(Shape):
    conversations: int | None
    temporary_conversations: int | None
    facts: int | None
    traces: int | None


class Retention(Periods):
    """In days. Null follows the organisation."""

    organisation: Periods


class ImportCounts(Shape):
    projects: int
    conversations: int
    turns: int
    facts: int


class ImportReport(Shape):
    added: ImportCounts
    already_here: ImportCounts
    skipped: ImportCounts
    memory: ConsentChoice


class Job(Shape):
    id: UUID
    status: Literal["pending", "ready", "failed"]
    progress: int
    error: str
    created_at: datetime


class Attachment(Job):
    filename: str
    size: int
    warning: str


class ChatCounts(Shape):
    conversations: int
    turns: int


class BrokenCounts(Shape):
    conversations: int
    files: int


class ImportJob(Job):
    added: ChatCounts
    already_here: ChatCounts
    skipped: ChatCounts
    broken: BrokenCounts
    problems: list[str]


class Redaction(Shape):
    conversation: UUID
    turn: UUID
    sentences: list[str]


class Receipt(Shape):
    erased: dict[str, int]
    """Counts by kind"""
    preview: bool
    audit_entry: int | None
    held: bool
    """Whether a legal hold kept a copy"""
    redactions: list[Redaction]
    leftovers: dict[str, int] | None
    note: str


# Documents


class Document(Shape):
    id: UUID
    filename: str
    status: Literal["pending", "ready", "failed"]
    """That of the latest upload"""
    error: str
    warning: str
    progress: int
    """In percent"""
    size: int
    updated_at: datetime
    collection: UUID
    tags: list[str]
    searchable: bool
    reembedding: bool


class Passage(Shape):
    position: int
    page: int | None
    heading: str
    text: str


class Reembedding(Shape):
    done: int
    total: int


class Progress(Shape):
    pending: int
    ready: int
    failed: int
    reembedding: Reembedding | None


class Tag(Shape):
    name: str
    documents: int


class Collection(Shape):
    id: UUID
    name: str
    default: bool
    restricted: bool
    documents: int
    groups: list[UUID] = optional()
    """For staff only"""


class Group(Shape):
    id: UUID
    name: str


class Quoted(Shape):
    document_id: UUID
    filename: str
    page: int | None
    heading: str
    text: str


class Hit(Quoted):
    score: float


class Hits(Shape):
    results: list[Hit]


class GapCount(Shape):
    start: date
    questions: int
    declined: int


class SentQuestion(Shape):
    id: UUID
    text: str
    sent_on: date
    handled: bool


# Conversations

Mode = Literal["model", "quoted", "fixed", "recalled", "clarifying"]
MemoryKind = Literal["fact", "turn"]


class Assistant(Shape):
    id: UUID
    name: str
    model: str
    """Its name under /v1/"""
    description: str
    default: bool
    general_knowledge: bool
    starters: list[str]


class Project(Shape):
    id: UUID
    name: str
    own_memory: bool


class Conversation(Shape):
    id: UUID
    title: str
    project: UUID | None
    assistant: UUID
    temporary: bool
    pinned: bool
    created_at: datetime
    updated_at: datetime


class Match(Shape):
    conversation: UUID
    title: str
    turn: UUID
    role: Literal["user", "assistant"]
    off_branch: bool
    snippet: str
    created_at: datetime


class Citation(Quoted):
    document_id: UUID | None  # type: ignore[assignment]
    attachment_id: UUID | None
    number: int
    """[1] in the answer names number 1"""
    cited: bool
    """Whether the answer names it, or plainly draws on it"""


class Source(Citation):
    passage: int | None


class Remembered(Shape):
    kind: MemoryKind
    id: UUID
    text: str


class UsedMemory(Remembered):
    said_at: datetime
    why: list[str]
    conversation: UUID | None
    turn: UUID | None


class Step(Shape):
    number: int
    server: str | None
    tool: str
    arguments: dict[str, Any]
    status: Literal["waiting", "running", "done", "failed", "denied", "stopped"]
    result: str


class Rating(Shape):
    helpful: bool
    comment: str


class Answered(Shape):
    status: Literal["streaming", "complete", "stopped", "failed"]
    declined: bool
    """Whether nothing was found to answer from"""
    mode: Mode | None
    """Who worded an answer"""
    notice: str
    """Why it failed, was quoted or was cut short"""
    general_knowledge: bool
    ai_generated: bool


class Turn(Answered):
    id: UUID
    parent: UUID | None
    role: Literal["user", "assistant"]
    content: str
    assistant: UUID | None
    sent_to_team: bool
    rating: Rating | None
    sources: list[Source]
    memories: list[UsedMemory]
    steps: list[Step]
    created_at: datetime
    html: str = optional()
    """An answer's, with ?html=true"""
    versions: list[UUID] = optional()
    """In a list, at a fork: its own id and its siblings', oldest first"""


class Part(Shape):
    text: str
    marked: bool


class PassageInPlace(Shape):
    page: int | None
    heading: str
    cited: bool
    parts: list[Part]


class SourceInPlace(Shape):
    passages: list[PassageInPlace]
    changed: bool
    """Whether the document no longer has the passage"""
    original: str | None


class Trace(Shape):
    """Its other fields are scores, token counts and stage times, and may change."""

    model_config = ConfigDict(extra="allow")
    query: str


class Sent(Shape):
    sent_to_team: bool


class TranscriptMessage(Shape):
    role: Literal["user", "assistant", "system"]
    content: str | None
    id: str | int | None = optional()
    name: str | None = optional()
    created_at: datetime | None = optional()


class Transcript(Shape):
    title: str | None = optional()
    messages: list[TranscriptMessage]


class Transcripts(Shape):
    conversations: list[Transcript]


class Created(Shape):
    id: UUID


class Imported(Shape):
    conversations: list[Created]
    messages: int
    skipped: int


# Memory


class Origin(Shape):
    turn: UUID
    conversation: UUID
    quote: str
    said_at: datetime


class Fact(Shape):
    id: UUID
    text: str
    status: Literal["proposed", "current", "superseded", "withdrawn"]
    sources: list[UUID]
    """The turns that it came from"""
    origins: list[Origin]
    pinned: bool
    core: bool
    sensitive: bool
    by_hand: bool
    project: UUID | None
    held_from: datetime
    held_until: datetime | None
    expires_at: datetime | None


class FactWithHistory(Fact):
    history: list[Fact]


class Recalled(Remembered):
    external_id: str | None
    score: float
    said_at: datetime
    why: list[str]


class Recollection(Shape):
    results: list[Recalled]


# OpenAI's protocol


class Model(Shape):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str
    name: str
    description: str


class Models(Shape):
    object: Literal["list"]
    data: list[Model]


class Reply(Shape):
    role: Literal["assistant"]
    content: str
    refusal: None


class Choice(Shape):
    index: int
    message: Reply
    logprobs: None
    finish_reason: Literal["stop", "length"]


class Usage(Shape):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class AboutCompletion(Answered):
    turn: UUID | None
    """The answer's id, if it is stored"""
    memories: list[Remembered]


class Completion(Shape):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[Choice]
    usage: Usage
    citations: list[Citation]
    ragchat: AboutCompletion


class OpenAIProblem(Shape):
    message: str
    type: str
    param: str | None
    code: str | None


class OpenAIError(Shape):
    error: OpenAIProblem
    detail: str
