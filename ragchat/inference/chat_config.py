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
MODEL_CLASSES = ("capable", "small")
CAPABLE_CONTEXT = 16_000
# Ollama's default. It cuts longer prompts silently, so a higher guess would be unsafe.
_UNKNOWN_CONTEXT = 4096
_UNKNOWN_CAPABLE_CONTEXT = 32_000
_SMALL_ANSWER = 2048
_CAPABLE_ANSWER = 4096  # a long list, or reasoning and then an answer
# The first match wins, and each figure is the lowest in its family. Only names that a provider
# hosts belong here: open weights have whatever context their server was started with.
_KNOWN_CONTEXTS = {
    r"gpt-[56].*-chat|gpt-4o|chatgpt-4o|gpt-4-turbo|o[134](-|$)": 128_000,
    r"gpt-[56]": 272_000,
    r"gpt-4\.1": 1_000_000,
    r"gpt-4(-|$)": 8192,
    r"claude-": 200_000,
    r"gemini-|grok-|nova-(micro|lite|pro|premier)": 128_000,
    r"deepseek-(chat|reasoner|v4-flash|v4-pro)$": 64_000,
    r"mistral-medium|[a-z]+stral(-\w+)?-latest$|qwen-(max|plus|turbo|flash)": 32_000,
}
# As in openai/gpt-5, models/gemini-3-pro and us.anthropic.claude-sonnet-4-5.
_VENDOR = re.compile(r"^(.*/)?([a-z-]+\.)*")
# Ollama serves anything under any name. Its tags are words or sizes; Bedrock's are numbers.
_OLLAMA = re.compile(r"^ollama|:(?!\d+$)")
# What the server was started with comes before what the model could take.
_CONTEXT_FIELDS = (
    "max_model_len",
    "meta.n_ctx",
    "loaded_context_length",
    "context_length",
    "context_window",
    "context_size",
    "max_context_length",
    "max_input_tokens",
)


@dataclass(frozen=True)
class ChatConfig:
    base_url: str
    api_key: str = field(default="", repr=False)
    model: str = ""
    context_tokens: int | None = None
    model_class: str = ""  # one of MODEL_CLASSES, or else it follows the context
    answer_tokens: int | None = None
    reasoning_effort: str = ""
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
    is_capable: bool
    temperature: float | None = None


def only_model(config: ChatConfig, listing: object) -> ModelInfo:
    if not isinstance(listing, dict):
        raise ChatError("bad_response") from None
    name = as_text(value_at(listing, "data", 0, "id"))
    if not name or name != clean_text(name) or value_at(listing, "data", 1) is not None:
        raise ChatError("no_model") from None
    return model_info(config, name, listing)


def model_info(config: ChatConfig, name: str, listing: object = None) -> ModelInfo:
    entry = _entry_for(name, listing)
    unknown = _UNKNOWN_CAPABLE_CONTEXT if config.model_class == "capable" else _UNKNOWN_CONTEXT
    context = config.context_tokens or _served(entry) or _known(name, entry) or unknown
    is_capable = (
        config.model_class == "capable" if config.model_class else context >= CAPABLE_CONTEXT
    )
    answer = config.answer_tokens or (_CAPABLE_ANSWER if is_capable else _SMALL_ANSWER)
    temperature = config.temperature
    # Left to sample, a small model makes up facts. But some hosted ones refuse a temperature.
    if temperature is None and not is_capable and (_served(entry) or _is_ollama(name, entry)):
        temperature = 0
    return ModelInfo(name, context, min(answer, context // 4), is_capable, temperature)


def _entry_for(name: str, listing: object) -> object:
    models = value_at(listing, "data") or listing
    if not isinstance(models, list):
        return None
    names = (name, f"models/{name}", f"{name}:latest")
    named = (model for model in models if value_at(model, "id") in names)
    # llama.cpp answers to any name with the one model that it has.
    return next(named, models[0] if len(models) == 1 else None)


def _served(entry: object) -> int | None:
    sizes = (as_count(value_at(entry, *path.split("."))) for path in _CONTEXT_FIELDS)
    return next(filter(None, sizes), None)


def _is_ollama(name: str, entry: object) -> bool:
    return bool(_OLLAMA.search(name)) or value_at(entry, "id") == f"{name}:latest"


def _known(name: str, entry: object) -> int | None:
    if _is_ollama(name, entry):
        return None
    bare = _VENDOR.sub("", name.lower())
    return next((size for family, size in _KNOWN_CONTEXTS.items() if re.match(family, bare)), None)
