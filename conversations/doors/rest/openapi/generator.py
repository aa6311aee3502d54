"""Makes the OpenAPI schema from the URL conf, the views' own forms, and operations.py."""

import re
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiResponse

from conversations.doors.completions.messages import ContentField
from conversations.doors.rest.openapi import shapes
from conversations.doors.rest.openapi.operations import SECTIONS, Op

_OPERATIONS = {key: (title, op) for title, ops in SECTIONS.items() for key, op in ops.items()}
_ABOUT = (
    "Send Authorization: Bearer TOKEN, with a token from the Account page. Another person's "
    "object is a 404. A 429 has Retry-After. Later releases may add fields."
)
_PART = {
    "type": "object",
    "properties": {"type": {"type": "string"}, "text": {"type": "string"}},
    "required": ["type"],
}
_CONTENT = {"anyOf": [{"type": "string"}, {"type": "array", "items": _PART}, {"type": "null"}]}


def key_of(method: str, path: str) -> str:
    return f"{method.upper()} {re.sub('{.*?}', 'ID', path).removeprefix('/api/v1/')}"


@cache
def openapi_schema() -> dict[str, Any]:
    """Without `servers`, which depends on the request."""
    schema: dict[str, Any] = _Generator().get_schema(public=True)  # type: ignore[no-untyped-call]
    schema["info"] = {"title": "ragchat", "version": version("ragchat"), "description": _ABOUT}
    schema["tags"] = [{"name": title} for title in SECTIONS]
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return schema


class _Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        self._set_schema_to_view(view, _Declared())  # type: ignore[no-untyped-call]
        return view


class _Declared(AutoSchema):
    @property
    def _op(self) -> Op:
        return _OPERATIONS[key_of(self.method, self.path)][1]

    def is_excluded(self) -> bool:
        return key_of(self.method, self.path) not in _OPERATIONS

    def get_operation_id(self) -> str:
        return self._op.name

    def get_summary(self) -> str:
        return self._op.summary

    def get_description(self) -> str:  # type: ignore[override]
        return {"staff": "For staff.", "admin": "For admins."}.get(self._op.role, "")

    def get_tags(self) -> list[str]:
        return [_OPERATIONS[key_of(self.method, self.path)][0]]

    def get_auth(self) -> list[dict[str, Any]]:
        return [{}] if self._op.role == "nobody" else [{"token": []}]

    def get_override_parameters(self) -> list[Any]:
        return list(self._op.query)

    def get_request_serializer(self) -> Any:
        return self._op.body

    def get_response_serializers(self) -> Any:
        replies = {
            key: OpenApiResponse(shape, HTTPStatus(key if type(key) is int else key[0]).phrase)
            for key, shape in self._op.replies.items()
        }
        error = shapes.OpenAIError if self.path.startswith("/v1/") else shapes.Error
        return replies | {"default": OpenApiResponse(error, "Refused, or failed")}

    def get_serializer_name(self, serializer: Any, direction: Any) -> str:
        """Several modules have a ChangeForm, so a body is named after its operation."""
        if type(serializer) is self._op.body:
            return self._op.name.title().replace("_", "")
        return type(serializer).__name__.removesuffix("Form")

    def _map_serializer_field(self, field: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(field, ContentField):
            return _CONTENT
        return super()._map_serializer_field(field, *args, **kwargs)  # type: ignore[no-untyped-call]
