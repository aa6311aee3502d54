"""Makes REST routes of plain functions. The OpenAPI schema is read from the same functions.

A function's name is its operation id and its URL's name, and its docstring is its summary.
It is given the ids in its address, and whichever of these it names:

    user, request   the caller, who has the route's role, and DRF's request
    body, query     the Form that it is annotated with
    pager           a Pager
    any other       a flag in the query, annotated as `Annotated[bool, "What it does"]`

It returns a Shape (200), None (204), a Shape and a `Literal` status, or a response of Django's
that is annotated with its media types: `Annotated[HttpResponse, "text/markdown"]`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import ListField
from rest_framework.views import APIView

from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role
from ragchat.base.api import Form, Pager, describe_error
from ragchat.base.errors import Refusal

F = TypeVar("F", bound=Callable[..., object])


@dataclass(frozen=True)
class Route:
    section: "Section"
    method: str
    address: str
    role: Role | None  # the least that it needs; None needs no token
    function: Callable[..., Any]
    megabytes: int | None  # of its file or its body, if it takes more than Django's limit

    @cached_property
    def takes(self) -> dict[str, Any]:
        hints = get_type_hints(self.function, include_extras=True)
        return {name: hint for name, hint in hints.items() if name != "return"}

    @property
    def parser(self) -> type[BaseParser]:
        form: type[Form] = self.takes.get("body", Form)
        return form.parser

    def respond(self, request: Request, **given: object) -> HttpResponseBase:
        user = caller(request, self.role) if self.role else None
        given |= {"user": user, "request": request, "pager": Pager(request)}
        arguments = {
            name: given[name] if name in given else _input(request, name, hint)
            for name, hint in self.takes.items()
        }
        match self.function(**arguments):
            case HttpResponseBase() as response:
                return response
            case None:
                return Response(status=204)
            case shape, status:
                return Response(shape.plain(), status)
            case shape:
                return Response(shape.plain())


@dataclass
class Section:
    """Routes that the schema lists under one title."""

    title: str
    prefix: str = "api/v1/"
    on_error: Callable[[Exception, dict[str, Any]], Response | None] = describe_error
    routes: list[Route] = field(default_factory=list)

    def route(
        self,
        method: str,
        address: str,
        role: Role | None = Role.MEMBER,
        megabytes: int | None = None,
    ) -> Callable[[F], F]:
        def register(function: F) -> F:
            self.routes.append(
                Route(self, method, self.prefix + address, role, function, megabytes)
            )
            return function

        return register


class ApiView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may accept only a file's type or an event stream. Errors are JSON even so."""
        return super().perform_content_negotiation(request, force=True)


class _Address(ApiView):
    routes: dict[str, Route]  # by method

    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        if route := self.routes.get(request.method or ""):
            self.parser_classes = [route.parser]
        return super().initialize_request(request, *args, **kwargs)

    def get_exception_handler(self) -> Any:
        return next(iter(self.routes.values())).section.on_error


def paths_of(*sections: Section) -> list[URLPattern]:
    addresses: dict[str, dict[str, Route]] = defaultdict(dict)
    for section in sections:
        for route in section.routes:
            addresses[route.address][route.method] = route
    paths = []
    for address, routes in addresses.items():
        members: dict[str, Any] = {method.lower(): each.respond for method, each in routes.items()}
        if not any(route.role for route in routes.values()):
            members |= {"authentication_classes": [], "permission_classes": []}
        view: Any = type("Route", (_Address,), members | {"routes": routes})
        paths += [path(address, view.as_view(), name=r.function.__name__) for r in routes.values()]
    return paths


def _input(request: Request, name: str, hint: Any) -> object:
    query = request.query_params
    if name == "body":
        return hint(context={"given": lambda: request.data})
    if name == "query":
        # DRF reads a QueryDict as a page's form, where a boolean that is missing is false.
        has_list = any(isinstance(each, ListField) for each in hint._declared_fields.values())
        return hint(context={"given": query.copy if has_list else query.dict})
    # A misspelt value is refused: `?preview=ture` must not delete anything.
    if (value := query.get(name, "false").lower()) not in {"true", "1", "false", "0"}:
        raise Refusal(f"{name} must be true or false.")
    return value in {"true", "1"}
