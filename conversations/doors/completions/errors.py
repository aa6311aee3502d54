"""Errors in the shape that OpenAI's clients read."""

from typing import Any

from rest_framework.response import Response

from ragchat.base.api import Shape, describe_error
from ragchat.base.errors import NotFound

ONLY_THESE_ROUTES = (
    "Use GET /v1/models, POST /v1/chat/completions or POST /v1/responses. No other route of "
    "OpenAI's is served, and no response is kept to be fetched later."
)
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


class NoSuchModel(NotFound):
    code = "model_not_found"


class OpenAIProblemShape(Shape):
    message: str
    type: str
    param: str | None
    code: str | None


class OpenAIErrorShape(Shape):
    error: OpenAIProblemShape
    detail: str


def error_body(status: int, detail: str, code: str | None = None) -> dict[str, Any]:
    error = OpenAIProblemShape(
        message=detail,
        type=_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error"),
        param="model" if code == NoSuchModel.code else None,
        code=_CODES.get(status, code),
    )
    return OpenAIErrorShape(error=error, detail=detail).plain()


def describe_as_openai(error: Exception, context: dict[str, Any]) -> Response | None:
    response = describe_error(error, context)
    if response is not None:
        body = response.data
        response.data = error_body(response.status_code, body["detail"], body.get("code"))
        if body.get("code") == "answer_failed":
            # The clients would try again by themselves, and store the question each time.
            response["X-Should-Retry"] = "false"
    return response
