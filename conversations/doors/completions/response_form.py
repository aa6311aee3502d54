"""Reads a request for a response as the messages of a chat completion."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from conversations.doors.completions.bodies import WithoutInlineFiles
from conversations.doors.completions.messages import Asked, Content, MessageForm, read_messages
from ragchat.base.api import CleanText, Form
from ragchat.base.errors import Refusal
from ragchat.inference.chat_replies import value_at

_SEND_IT_ALL = "Nothing is stored here. Set store to false, and send the earlier messages in input."
_NOT_SERVED = {
    "previous_response_id": _SEND_IT_ALL,
    "conversation": f"{_SEND_IT_ALL} To store a turn, use /v1/chat/completions.",
    "background": "An answer is not kept to be fetched later. Leave this out, and stream instead.",
    "prompt": "There are no stored prompts. Send instructions, or name an assistant as the model.",
}
_ITEM = {
    "type": "object",
    "properties": {"role": {"type": "string"}, "content": {"type": ["string", "array"]}},
}


@extend_schema_field({"anyOf": [{"type": "string"}, {"type": "array", "items": _ITEM}]})
class InputField(serializers.Field[list[dict[str, Any]], Any, Any, Any]):
    def to_internal_value(self, data: Any) -> list[dict[str, Any]]:
        items = [{"role": "user", "content": data}] if isinstance(data, str) else data
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            raise serializers.ValidationError("Give text, or a list of messages.")
        if any(_kind_of(each) == "item_reference" for each in items):
            raise serializers.ValidationError(_SEND_IT_ALL)
        # The rest are tool calls, their results and reasoning, which are skipped.
        messages = [each for each in items if _kind_of(each) == "message"]
        return list(MessageForm(many=True).run_validation(messages))


def _kind_of(item: dict[str, Any]) -> object:
    return item.get("type") or ("item_reference" if item.keys() == {"id"} else "message")


class ResponseForm(Form):
    parser = WithoutInlineFiles
    model = CleanText(help_text="An assistant's name for programs. ragchat always exists.")
    input = InputField()
    instructions = CleanText(allow_null=True, allow_blank=True, default="")
    stream = serializers.BooleanField(allow_null=True, default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = self.initial_data
        for name, advice in _NOT_SERVED.items():
            if given.get(name):
                raise Refusal(f"{name}: {advice}")
        if value_at(given, "text", "format", "type") not in (None, "text"):
            raise Refusal("text.format: Answers are plain text. Leave the format out.")
        if given.get("tool_choice") not in (None, "auto", "none"):
            raise Refusal("tool_choice: A client's tools are never called. Set it to auto or none.")
        return attrs


def read_input(form: dict[str, Any]) -> Asked:
    instructions = {"role": "system", "content": Content(form["instructions"] or "")}
    return read_messages([instructions, *form["input"]], "input")
