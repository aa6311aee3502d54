"""What every prompt needs: a budget, and quoted text that cannot pass for its frame."""

import re

from django.conf import settings

from ragchat.inference.chat_config import ModelInfo

DECLINED = "[NOT_FOUND]"  # a model begins with this to decline, in whatever language it writes

# Our own frame, and the markers with which chat templates end one speaker's turn.
_CONTROL = re.compile(
    r"<(?=\s*+/?\s*+(?:sources|memory|summary|result)\b"
    r"|[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=(?:/?INST|NOT_FOUND)\])",
    re.IGNORECASE,
)


def prompt_budget(model: ModelInfo) -> int:
    # A tenth is kept back, since the token count is an estimate.
    return int(min(settings.PROMPT_TOKENS, (model.context_tokens - model.answer_tokens) * 0.9))


def inert(text: str) -> str:
    return _CONTROL.sub("\\g<0>\u200b", text)
