"""Reads what a client sends."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, StrictInt, TypeAdapter, ValidationError

from ragchat.base.errors import Refusal
from ragchat.base.json_limits import read_json

# Our own words, by field: pydantic's can quote what was sent.
_PROBLEMS: dict[object, str] = {
    "client_id": "client_id must be text.",
    "offset": "offset must be a whole number, 0 or more.",
    "turn": "turn must be the id of a turn.",
}
_NO_SUCH_TYPE = "A frame's type must be ask, stop, resume, retry, edit or show."


class BadFrame(Refusal):
    code = "bad_frame"


class _Question(BaseModel):
    content: object = None  # `store_question` judges it, the same for every door
    client_id: str | StrictInt | None = None

    @property
    def key(self) -> str:
        return "" if self.client_id is None else str(self.client_id)


class Ask(_Question):
    type: Literal["ask"]


class Edit(_Question):
    type: Literal["edit"]
    turn: UUID


class Stop(BaseModel):
    type: Literal["stop"]


class Resume(BaseModel):
    type: Literal["resume"]
    turn: UUID
    offset: StrictInt = Field(0, ge=0)


class Retry(BaseModel):
    type: Literal["retry"]
    turn: UUID


class Show(BaseModel):
    type: Literal["show"]
    turn: UUID


Frame = Ask | Edit | Stop | Resume | Retry | Show
_FRAME = TypeAdapter[Frame](Annotated[Frame, Field(discriminator="type")])


def read_frame(text: str | None) -> Frame:
    try:
        # pydantic's own reader refuses half a surrogate pair, which a question is cleaned of.
        return _FRAME.validate_python(read_json(text or ""))
    except ValidationError as error:
        place = error.errors()[0]["loc"]  # the type, and then the field
        raise BadFrame(_PROBLEMS[place[1]] if place else _NO_SUCH_TYPE) from None
    except Refusal as refusal:
        raise BadFrame(refusal.detail) from None
    except ValueError:
        raise BadFrame("A frame must be JSON, sent as text.") from None
