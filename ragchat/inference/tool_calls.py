"""Tools as Chat Completions describes them, and their calls as it streams them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ragchat.base.text import clean_text

_MOST_CALLS = 16
_LONGEST_ARGUMENTS = 20_000


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, object]  # a JSON schema

    def as_json(self) -> dict[str, object]:
        # A schema may leave these out, but OpenAI and LM Studio then refuse every tool.
        schema = {"type": "object", "properties": {}, **self.parameters}
        described = {"description": self.description, "parameters": schema}
        return {"type": "function", "function": {"name": self.name, **described}}


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, if the model got it right
    extra_content: object = field(default=None, repr=False)  # Gemini wants its signature back

    def as_json(self) -> dict[str, object]:
        # Some servers parse the history's arguments, and refuse the request if they cannot.
        arguments = json.dumps(self.parsed() or {}, ensure_ascii=False)
        called = {"name": self.name, "arguments": clean_text(arguments)}
        extra = {"extra_content": self.extra_content} if self.extra_content else {}
        return {"id": self.id, "type": "function", "function": called, **extra}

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
            if not isinstance(piece, dict):
                continue
            index = str(piece.get("index"))
            if isinstance(function := piece.get("function"), dict):
                self._add(index, str(piece.get("id") or ""), function)
            if (extra := piece.get("extra_content")) and index in self._places:
                place = self._places[index]
                self._calls[place] = replace(self._calls[place], extra_content=extra)

    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(
            replace(call, id=clean_text(call.id) or f"call_{n}", name=clean_text(call.name))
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
