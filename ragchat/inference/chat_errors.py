"""What can go wrong with the chat model, in words that are safe to show, store and log.

Servers quote prompts and keys in their errors, so their text is matched here but never kept.
"""

import logging
import re

logger = logging.getLogger(__name__)

REASONS = {
    "misconfigured": "The address or key of the model server is missing or not valid.",
    "no_model": "The model server does not list exactly one model, so set OPENAI_MODEL.",
    "unreachable": "The model server could not be reached.",
    "unauthorized": "The model server did not accept this site's credentials.",
    "billing": "The account with the model provider has a billing problem or is out of credit.",
    "not_found": "The model was not found at the configured address.",
    "busy": "The model server is too busy to answer right now.",
    "server_error": "The model server reported an error.",
    "rejected": "The model server rejected the request.",
    "temperature": "The model does not accept the configured temperature.",
    "context_overflow": "The request is too long for the model.",
    "filtered": "The model provider's content filter blocked this answer.",
    "silent": "The model took too long to respond.",
    "deadline": "The model took too long to finish its answer.",
    "interrupted": "The model's answer broke off before it was complete.",
    "bad_response": "The model server sent a response that could not be understood.",
    "empty": "The model gave no answer.",
    "only_reasoning": "The model reached its length limit before it began to answer.",
}
_TRANSIENT = {"unreachable", "busy", "server_error", "interrupted"}
_LONGEST_RETRY_AFTER = 1
_BILLING = re.compile(r"insufficient_quota|billing_|credit_balance|spend_limit_exceeded")
# Anthropic, Gemini and xAI report these as bad requests, and tell them apart only in words.
_NO_CREDIT = re.compile(r"credit balance")
_BAD_KEY = re.compile(r"api[ _]key[ _](not valid|invalid|expired)|(valid|incorrect) api key")
_FILTERED = re.compile(r"content_filter|content_policy")
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|too many (input )?tokens"
    r"|(prompt|input) is too long|max_new_tokens` must be"
)


class ChatError(Exception):
    def __init__(self, kind: str, reason: str = "") -> None:
        self.kind = kind
        self.reason = reason or REASONS[kind]
        super().__init__(self.kind, self.reason)

    def __str__(self) -> str:
        return self.reason

    @property
    def is_transient(self) -> bool:
        return self.kind in _TRANSIENT

    @property
    def is_of_the_server(self) -> bool:
        """And so the next request would fail too."""
        return self.is_transient or self.kind in ("silent", "billing", "unauthorized")


class ContextOverflow(ChatError):
    """The same request will fail again, but a shorter one may not."""

    def __init__(self, kind: str = "context_overflow", reason: str = "") -> None:
        super().__init__(kind, reason)


def error_from_exception(error: Exception) -> ChatError:
    import openai

    match error:
        case ChatError():
            return error
        case TimeoutError():
            return ChatError("silent")
        case openai.APIConnectionError():
            return ChatError("unreachable")
        case openai.APIStatusError():
            return _error_from_response(error.status_code, error.body)
        case openai.APIError():
            return _error_from_response(None, error.body)
    # Only the type, because the message may quote the response.
    logger.warning("Reading the model's response raised %s", type(error).__name__)
    return ChatError("bad_response")


def retry_wait(error: Exception, usual: float | None) -> float | None:
    """None when there is no retry left, or one would keep a person waiting too long."""
    import openai

    if usual is None or isinstance(error, openai.APITimeoutError):
        return None
    if not isinstance(error, openai.APIStatusError):
        return usual
    try:
        asked = float(error.response.headers.get("retry-after", 0))
    except ValueError:
        return usual
    return max(usual, asked) if asked <= _LONGEST_RETRY_AFTER else None


def _error_from_response(status: int | None, body: object) -> ChatError:
    """`status` is None for an error that arrived as an event in the stream."""
    details = body if isinstance(body, dict) else {}
    codes = f"{details.get('code')} {details.get('type')}"
    words = str(body).lower()
    if status == 402 or _BILLING.search(codes) or (status == 400 and _NO_CREDIT.search(words)):
        return ChatError("billing")
    if _FILTERED.search(codes):
        return ChatError("filtered")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(words)):
        return ChatError("unauthorized")
    if status in (408, 429, 503):
        return ChatError("busy")
    if status == 413 or _OVERFLOW.search(words):
        return ContextOverflow()
    if status is None or status >= 500:
        return ChatError("server_error")
    if status in (404, 405) or status < 400:
        return ChatError("not_found")
    return ChatError("temperature" if details.get("param") == "temperature" else "rejected")
