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


def read_frame(text: str | None) -> Ask | Stop | Resume | Retry:
    try:
        frame = json.loads(text or "")
    except (ValueError, RecursionError):
        raise BadFrame("A frame must be JSON, sent as text.") from None
    match frame:
        case {"type": "ask"}:
            client_id = frame.get("client_id")
            if not isinstance(client_id, str | int | None):
                raise BadFrame("client_id must be text.")
            return Ask(frame.get("content"), "" if client_id is None else str(client_id))
        case {"type": "stop"}:
            return Stop()
        case {"type": "resume"}:
            offset = frame.get("offset", 0)
            if type(offset) is not int or offset < 0:
                raise BadFrame("offset must be a whole number, 0 or more.")
            return Resume(_turn_id(frame.get("turn")), offset)
        case {"type": "retry"}:
            return Retry(_turn_id(frame.get("turn")))
    raise BadFrame("A frame must be an object whose type is ask, stop, resume or retry.")


def _turn_id(value: object) -> UUID:
    try:
        return UUID(str(value))
    except ValueError:
        raise BadFrame("turn must be the id of an answer.") from None
