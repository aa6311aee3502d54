"""What can go wrong with the chat model, in words that are safe to show, store and log.

Servers quote prompts and keys in their errors, so their text is matched here but never kept.
"""

import re

_REASONS = {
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
_BILLING = re.compile(r"insufficient_quota|billing_|credit_balance|spend_limit_exceeded")
_FILTERED = re.compile(r"content_filter|content_policy")
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|too many (input )?tokens"
    r"|(prompt|input) is too long|max_new_tokens` must be"
)


class ChatError(Exception):
    def __init__(self, kind: str, reason: str = "") -> None:
        self.kind = kind
        self.reason = reason or _REASONS[kind]
        super().__init__(self.kind, self.reason)

    def __str__(self) -> str:
        return self.reason


class ContextOverflow(ChatError):
    """The same request will fail again, but a shorter one may not."""

    def __init__(self, kind: str = "context_overflow", reason: str = "") -> None:
        super().__init__(kind, reason)


def error_from_response(status: int | None, body: object) -> ChatError:
    """`status` is None for an error that arrived as an event in the stream."""
    details = body if isinstance(body, dict) else {}
    codes = f"{details.get('code')} {details.get('type')}"
    if status == 402 or _BILLING.search(codes):
        return ChatError("billing")
    if _FILTERED.search(codes):
        return ChatError("filtered")
    if status in (401, 403):
        return ChatError("unauthorized")
    if status in (408, 429, 503):
        return ChatError("busy")
    if status == 413 or _OVERFLOW.search(str(body).lower()):
        return ContextOverflow()
    if status is None or status >= 500:
        return ChatError("server_error")
    if status in (404, 405) or status < 400:
        return ChatError("not_found")
    return ChatError("temperature" if details.get("param") == "temperature" else "rejected")
