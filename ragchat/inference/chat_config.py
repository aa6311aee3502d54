"""Which chat model is meant, and how much it can read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ragchat.base.text import clean_text
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.chat_replies import as_count, as_text, value_at

OPENAI_URL = "https://api.openai.com/v1"
# Small, and reasons only when asked to, so the length limit is spent on the answer.
DEFAULT_OPENAI_MODEL = "gpt-5.4-mini"
# Ollama's default. It cuts longer prompts silently, so a higher guess would be unsafe.
_UNKNOWN_CONTEXT = 4096
# The first match wins, and each figure is the lowest in its family.
_KNOWN_CONTEXTS = {
    r"gpt-[56].*-chat|gpt-4o|chatgpt-4o|gpt-4-turbo|o[134](-|$)": 128_000,
    r"gpt-[56]": 272_000,
    r"gpt-4\.1": 1_000_000,
    r"gpt-4(-|$)": 8192,
}


@dataclass(frozen=True)
class ChatConfig:
    base_url: str
    api_key: str = field(default="", repr=False)
    model: str = ""
    context_tokens: int | None = None
    answer_tokens: int = 1024
    max_tokens_parameter: str = ""
    temperature: float | None = None
    silence_seconds: float = 120
    deadline_seconds: float = 600
    starts_in_reasoning: bool = False


@dataclass(frozen=True)
class ModelInfo:
    name: str
    context_tokens: int
    answer_tokens: int


def only_model(config: ChatConfig, listing: object) -> ModelInfo:
    if not isinstance(listing, dict):
        raise ChatError("bad_response") from None
    model = value_at(listing, "data", 0)
    name = as_text(value_at(model, "id"))
    if not name or name != clean_text(name) or value_at(listing, "data", 1) is not None:
        raise ChatError("no_model") from None
    served_context = as_count(value_at(model, "max_model_len")) or as_count(
        value_at(model, "meta", "n_ctx")
    )
    return model_info(config, name, served_context)


def model_info(config: ChatConfig, name: str, served_context: int | None = None) -> ModelInfo:
    known = (size for family, size in _KNOWN_CONTEXTS.items() if re.match(family, name))
    context = config.context_tokens or served_context or next(known, _UNKNOWN_CONTEXT)
    return ModelInfo(name, context, min(config.answer_tokens, context // 4))
