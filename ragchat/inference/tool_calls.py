"""Tools as Chat Completions describes them, and their calls as it streams them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ragchat.base.text import clean_text

_MOST_CALLS = 16
_LONGEST_ARGUMENTS = 20_000


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, object]  # a JSON schema

    def as_json(self) -> dict[str, object]:
        described = {"description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": {"name": self.name, **described}}


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, if the model got it right

    def as_json(self) -> dict[str, object]:
        # Some servers parse the history's arguments, and refuse the request if they cannot.
        arguments = json.dumps(self.parsed() or {}, ensure_ascii=False)
        called = {"name": self.name, "arguments": clean_text(arguments)}
        return {"id": self.id, "type": "function", "function": called}

    def parsed(self) -> dict[str, object] | None:
        try:
            arguments = json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None


class CallReader:
    """OpenAI sends a call in pieces under one index. Others send whole calls, all as index 0."""

    def __init__(self) -> None:
        self._calls: list[ToolCall] = []
        self._places: dict[str, int] = {}

    def read(self, pieces: object) -> None:
        for piece in pieces if isinstance(pieces, list) else ():
            if isinstance(piece, dict) and isinstance(function := piece.get("function"), dict):
                self._add(str(piece.get("index")), str(piece.get("id") or ""), function)

    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(
            ToolCall(clean_text(call.id) or f"call_{n}", clean_text(call.name), call.arguments)
            for n, call in enumerate(self._calls)
        )

    def _add(self, index: str, call_id: str, function: dict[str, object]) -> None:
        name, arguments = str(function.get("name") or ""), function.get("arguments") or ""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        place = self._places.get(index)
        if place is None or (name and (not call_id or call_id != self._calls[place].id)):
            if len(self._calls) == _MOST_CALLS:
                self._places.pop(index, None)
                return
            place = self._places[index] = len(self._calls)
            self._calls.append(ToolCall(call_id[:200], name[:200], ""))
        call = self._calls[place]
        self._calls[place] = replace(call, arguments=(call.arguments + text)[:_LONGEST_ARGUMENTS])
