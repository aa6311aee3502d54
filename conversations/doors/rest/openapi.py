"""Makes the OpenAPI schema from the routes' own signatures, forms and shapes."""

import re
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from conversations.doors.completions.errors import OpenAIErrorShape
from ragchat.accounts.routes import Route
from ragchat.base.api import ErrorShape, Shape

_ABOUT = (
    "Send Authorization: Bearer TOKEN, with a token from the Account page. Another person's "
    "object is a 404. A 429 has Retry-After. Later releases may add fields."
)
_CURSOR = OpenApiParameter("cursor", description="From the address of the next page")
_NOT_FILES = {"application/json": OpenApiTypes.OBJECT, "text/event-stream": OpenApiTypes.STR}


@cache
def openapi_schema() -> dict[str, Any]:
    """Without `servers`, which depends on the request."""
    schema: dict[str, Any] = _Generator().get_schema(public=True)  # type: ignore[no-untyped-call]
    titles = (each["tags"][0] for path in schema["paths"].values() for each in path.values())
    schema["info"] = {"title": "ragchat", "version": version("ragchat"), "description": _ABOUT}
    schema["tags"] = [{"name": title} for title in dict.fromkeys(titles)]
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return schema


class _Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        self._set_schema_to_view(view, _Operation())  # type: ignore[no-untyped-call]
        return view


class _Operation(AutoSchema):
    view: Any

    @property
    def _route(self) -> Route:
        route: Route = self.view.routes[self.method]
        return route

    def is_excluded(self) -> bool:
        return not hasattr(self.view, "routes")

    def get_operation_id(self) -> str:
        return self._route.function.__name__

    def get_summary(self) -> str:
        return " ".join((self._route.function.__doc__ or "").split())

    def get_description(self) -> str:  # type: ignore[override]
        return {"staff": "For staff.", "admin": "For admins."}.get(self._route.role or "", "")

    def get_tags(self) -> list[str]:
        return [self._route.section.title]

    def get_auth(self) -> list[dict[str, Any]]:
        return [{"token": []} if self._route.role else {}]

    def map_parsers(self) -> list[Any]:
        return [self._route.parser.media_type]

    def get_override_parameters(self) -> list[Any]:
        takes = self._route.takes
        parameters = [takes["query"]] if "query" in takes else []
        for name, hint in takes.items():
            if get_origin(hint) is Annotated:
                parameters.append(OpenApiParameter(name, bool, description=get_args(hint)[1]))
        return [*parameters, _CURSOR] if "pager" in takes else parameters

    def get_request_serializer(self) -> Any:
        return self._route.takes.get("body")

    def get_serializer_name(self, serializer: Any, direction: Any) -> str:
        """Several modules have a ChangeForm, so a body is named after its operation."""
        if type(serializer) is self.get_request_serializer():
            return self.get_operation_id().title().replace("_", "")
        return type(serializer).__name__.removesuffix("Form")

    def get_response_serializers(self) -> Any:
        returned = get_type_hints(self._route.function, include_extras=True)["return"]
        replies: dict[Any, OpenApiResponse] = {
            (status, media_type): OpenApiResponse(body, HTTPStatus(status).phrase)
            for status, media_type, body in self._replies(returned)
        }
        error = OpenAIErrorShape if self.path.startswith("/v1/") else ErrorShape
        return replies | {"default": OpenApiResponse(self._refer_to(error), "Refused, or failed")}

    def _replies(self, returned: Any) -> Iterator[tuple[int, str, Any]]:
        origin, parts = get_origin(returned), get_args(returned)
        if origin in (Union, UnionType):
            for option in parts:
                yield from self._replies(option)
        elif origin is Annotated:
            yield from (
                (200, kind, _NOT_FILES.get(kind, OpenApiTypes.BINARY)) for kind in parts[1:]
            )
        elif origin is tuple:
            for status in get_args(parts[1]):
                yield status, "application/json", self._refer_to(parts[0])
        elif returned is NoneType:
            yield 204, "application/json", None
        else:
            yield 200, "application/json", self._refer_to(returned)

    def _refer_to(self, shape: type[Shape]) -> dict[str, Any]:
        references, definitions = models_json_schema(
            [(shape, "serialization")],
            ref_template="#/components/schemas/{model}",
            schema_generator=_Untitled,
        )
        for name, schema in definitions["$defs"].items():
            del schema["title"]
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, name)  # type: ignore[no-untyped-call]
            self.registry.register_on_missing(component)
            assert self.registry[component].schema == schema, f"Two shapes are called {name}."
        return references[shape, "serialization"]


class _Untitled(GenerateJsonSchema):
    """Generators of clients name types after titles, and many different fields are Status."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        plain = re.sub(r"^Page\[(.*)\]", r"\1List", name).replace("Shape", "")
        return super().normalize_name(plain)
