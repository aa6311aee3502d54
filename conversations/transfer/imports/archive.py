"""Reads an uploaded export a line at a time, and refuses one that is foreign or damaged."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Annotated, Literal, Self, TypeVar
from uuid import UUID

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from conversations.history.conversations import MAX_TITLE_LENGTH, MOST_CHOSEN
from conversations.memory.models import Consent, Learning
from conversations.memory.projects import MAX_INSTRUCTIONS_LENGTH
from conversations.models import Turn
from conversations.transfer.export.files import FORMAT, MANIFEST, VERSION, data_file
from conversations.transfer.imports.json_list import affordable_length
from conversations.transfer.imports.storing import MAX_LABEL_LENGTH, MAX_MESSAGE_LENGTH
from ragchat.base.errors import Refusal, TooLarge
from ragchat.base.text import clean_line, clean_text

MAX_MEGABYTES = 200
MAX_LIST_MEGABYTES = 1000
MAX_ROWS = {
    "account": 1,
    "projects": 20_000,
    "conversations": 20_000,
    "turns": 250_000,
    "facts": 20_000,
}

_MAX_LINE_BYTES = 8 * 2**20
_MAX_LINE_TOKENS = 100_000  # each may become an error, which holds a copy of its input
_AGAIN = "Download the export again, and import it as it is."
# What zipfile raises for a cut, altered or password-protected file.
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)

Text = Annotated[str, Field(max_length=MAX_MESSAGE_LENGTH), AfterValidator(clean_text)]
Label = Annotated[str, Field(max_length=MAX_LABEL_LENGTH), AfterValidator(clean_text)]
Name = Annotated[str, Field(max_length=MAX_TITLE_LENGTH), AfterValidator(clean_line)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1899, 1, 1, tzinfo=UTC), lt=datetime(3001, 1, 1, tzinfo=UTC))
]


class Manifest(BaseModel):
    format: str
    version: int
    counts: dict[str, int]


class Record(BaseModel):
    id: UUID
    created_at: Moment


class AccountRecord(Record):
    pass


class ProjectRecord(Record):
    name: Name
    instructions: Text = Field("", max_length=MAX_INSTRUCTIONS_LENGTH)
    own_memory: bool


class ConversationRecord(Record):
    title: Name
    titled_from: UUID | None
    head: UUID | None
    project: UUID | None
    temporary: bool
    kept_out_of_memory: bool = False
    pinned: bool
    limited_to: list[Annotated[UUID, PlainSerializer(str)]] = Field([], max_length=MOST_CHOSEN)
    had_attachments: bool
    updated_at: Moment


class Labels(BaseModel):
    external_id: Label
    speaker: Label


class Learned(BaseModel):
    consent: Consent
    state: Learning.State


class Used(BaseModel):
    turn: UUID | None
    fact: UUID | None = None
    why: str = Field("", pattern="^[a-z_ ]{0,100}$")
    used: bool = True
    spans: list[tuple[int, int]] = Field([], max_length=2000)


class Origin(BaseModel):
    document: UUID | None
    revision: int = Field(0, ge=0, lt=2**31)
    cited: bool = True


class TurnRecord(Record):
    conversation: UUID
    parent: UUID | None
    role: Turn.Role
    content: Text
    status: Turn.Status
    mode: Turn.Mode | Literal[""]
    declined: bool
    general_knowledge: bool
    used_memory: bool = False
    after_memory: bool | None = None
    imported: Labels | None
    learning: Learned | None
    sources: list[Origin] = Field(max_length=2000)
    rests_on: list[Origin] | None = Field(None, max_length=2000)  # the first release wrote none
    used_turns: list[Used] = Field(max_length=2000)
    used_memories: list[Used] = Field(max_length=2000)
    forgotten: list[tuple[int, int]] = Field(max_length=2000)
    doubts: list[tuple[int, int, int]] = Field([], max_length=2000)
    model: Text = Field("", max_length=200)

    @property
    def documents(self) -> dict[UUID, int]:
        """Those that it rested on there, each with its revision."""
        origins = self.sources if self.rests_on is None else self.rests_on
        return {each.document: each.revision for each in origins if each.document and each.cited}

    @model_validator(mode="after")
    def spans_fit(self) -> Self:
        if not all(0 <= start <= end <= len(self.content) for start, end in self.forgotten):
            raise ValueError("a forgotten span lies outside its content")
        ends = [0, *(n for doubt in self.doubts for n in doubt[:2]), len(self.content)]
        if ends != sorted(ends):
            raise ValueError("its doubts are out of order, or lie outside its content")
        return self


class Quote(BaseModel):
    turn: UUID
    quote: Text


class FactRecord(Record):
    text: Text
    topic: Text
    value: Text
    names: Text = ""
    by_hand: bool
    project: UUID | None
    approved: bool
    sensitive: bool
    core: bool
    pinned: bool
    expires_at: Moment | None
    corrected_at: Moment | None = None
    sources: list[Quote]


R = TypeVar("R", bound=Record)
_LISTS: dict[str, type[Record]] = {
    "account": AccountRecord,
    "projects": ProjectRecord,
    "conversations": ConversationRecord,
    "turns": TurnRecord,
    "facts": FactRecord,
}


def check_size(size: int) -> None:
    if size > MAX_MEGABYTES * 2**20:
        raise TooLarge(f"The file is over {MAX_MEGABYTES} MB.")


class Archive:
    """Making one reads all of it, so that nothing is stored from a zip that is not whole."""

    def __init__(self, file: IO[bytes]) -> None:
        check_size(file.seek(0, 2))
        try:
            self._zip = zipfile.ZipFile(file)
        except UNREADABLE:
            raise Refusal(
                f"This is not a zip or a JSON list, or it was cut short. {_AGAIN}"
            ) from None
        self.counts = self._manifest().counts
        for name, kind in _LISTS.items():
            self._check(name, kind)

    def rows(self, kind: type[R]) -> Iterator[R]:
        path = data_file(next(name for name, each in _LISTS.items() if each is kind))
        with self._opened(path) as file:
            for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
                if len(line) == _MAX_LINE_BYTES:
                    raise TooLarge(f"{path}, line {number} is over {_MAX_LINE_BYTES >> 20} MB.")
                if line.strip() not in (b"[", b"]", b""):
                    yield _parsed(kind, line.rstrip(b",\r\n"), f"{path}, line {number}")

    def _manifest(self) -> Manifest:
        foreign = Refusal(
            f"This zip is not a ragchat export: it has no {MANIFEST} that says so. Nor has it the "
            "conversations.json of ChatGPT's or Claude's."
        )
        if MANIFEST not in self._zip.namelist():
            raise foreign
        with self._opened(MANIFEST) as file:
            try:
                manifest = Manifest.model_validate_json(file.read(_MAX_LINE_TOKENS))
            except ValidationError:
                raise foreign from None
        if manifest.format != FORMAT:
            raise foreign
        if manifest.version != VERSION:
            raise Refusal(
                f"This export is of version {manifest.version}, and this ragchat reads version "
                f"{VERSION}. Ask an admin to upgrade it."
            )
        return manifest

    def _check(self, name: str, kind: type[Record]) -> None:
        ids = set()
        for row in self.rows(kind):
            if row.id in ids:
                raise _damaged(f"{data_file(name)} holds {row.id} twice")
            ids.add(row.id)
            if len(ids) > MAX_ROWS[name]:
                raise TooLarge(f"The export holds over {MAX_ROWS[name]:,} {name}.")
        if len(ids) != self.counts.get(name):
            raise _damaged(f"{data_file(name)} does not hold as many rows as {MANIFEST} says")

    @contextmanager
    def _opened(self, path: str) -> Iterator[IO[bytes]]:
        try:
            entry = self._zip.getinfo(path)
        except KeyError:
            raise _damaged(f"{path} is missing") from None
        if entry.file_size > MAX_LIST_MEGABYTES * 2**20:
            raise TooLarge(f"{path} is over {MAX_LIST_MEGABYTES:,} MB.")
        # zipfile unpacks the other methods with no bound on memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _damaged(f"{path} was packed again in another way")
        try:
            with self._zip.open(entry) as file:
                yield file
        except UNREADABLE:
            raise _damaged(f"{path} cannot be unpacked") from None


def _parsed(kind: type[R], line: bytes, place: str) -> R:
    if affordable_length(line.decode("latin-1"), _MAX_LINE_TOKENS) < len(line):
        raise TooLarge(f"{place} has over {_MAX_LINE_TOKENS:,} parts.")
    try:
        return kind.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or "the row"
        raise _damaged(f"{place}, {field}: {problem['msg']}") from None


def _damaged(how: str) -> Refusal:
    return Refusal(f"This export is damaged: {how}. {_AGAIN}")
