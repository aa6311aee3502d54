"""Reads what a client sends."""

import json
from dataclasses import dataclass
from uuid import UUID

from ragchat.base.errors import Refusal


class BadFrame(Refusal):
    code = "bad_frame"


@dataclass(frozen=True)
class Ask:
    content: object
    client_id: str


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Resume:
    turn: UUID
    offset: int


@dataclass(frozen=True)
class Retry:
    turn: UUID


@dataclass(frozen=True)
class Edit:
    turn: UUID
    content: object
    client_id: str


@dataclass(frozen=True)
class Show:
    turn: UUID


Frame = Ask | Stop | Resume | Retry | Edit | Show


def read_frame(text: str | None) -> Frame:
    try:
        frame = json.loads(text or "")
    except (ValueError, RecursionError):
        raise BadFrame("A frame must be JSON, sent as text.") from None
    match frame:
        case {"type": "ask"}:
            return Ask(frame.get("content"), _client_id(frame.get("client_id")))
        case {"type": "stop"}:
            return Stop()
        case {"type": "resume"}:
            offset = frame.get("offset", 0)
            if type(offset) is not int or offset < 0:
                raise BadFrame("offset must be a whole number, 0 or more.")
            return Resume(_turn_id(frame.get("turn")), offset)
        case {"type": "retry"}:
            return Retry(_turn_id(frame.get("turn")))
        case {"type": "edit"}:
            client_id = _client_id(frame.get("client_id"))
            return Edit(_turn_id(frame.get("turn")), frame.get("content"), client_id)
        case {"type": "show"}:
            return Show(_turn_id(frame.get("turn")))
    raise BadFrame("A frame's type must be ask, stop, resume, retry, edit or show.")


def _client_id(value: object) -> str:
    if not isinstance(value, str | int | None):
        raise BadFrame("client_id must be text.")
    return "" if value is None else str(value)


def _turn_id(value: object) -> UUID:
    try:
        return UUID(str(value))
    except ValueError:
        raise BadFrame("turn must be the id of a turn.") from None
