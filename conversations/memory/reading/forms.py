"""Has a chat model fill in a form, beside the conversation."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from pydantic import TypeAdapter

from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_requests import Message
from ragchat.inference.prompts import inert
from ragchat.inference.tokens import estimate_tokens

T = TypeVar("T")


class UnusableReply(Exception):
    """The model did not keep to the form."""


async def fill_in(
    model: ChatModel,
    form: TypeAdapter[T],
    prompt: Sequence[Message],
    max_tokens: int,
    spent: Counter[str],
) -> T:
    """Adds its tokens to `spent`, whatever comes of them."""
    reply, finish = await model.reply(prompt, max_tokens)
    asked = finish.prompt_tokens or sum(estimate_tokens(each.content) for each in prompt)
    spent["tokens.reading"] += asked + (finish.completion_tokens or estimate_tokens(reply))
    try:
        # Whatever surrounds the JSON, such as a fence, is ignored.
        return form.validate_python(json.JSONDecoder().raw_decode(reply, reply.index("{"))[0])
    except (ValueError, RecursionError):
        raise UnusableReply from None


def quoted(text: str) -> str:
    return inert(json.dumps(text, ensure_ascii=False))
