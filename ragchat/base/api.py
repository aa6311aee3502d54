"""What every REST route shares: forms for input, shapes for replies, lists and errors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from django.core.exceptions import RequestDataTooBig
from django.db.models import Model, QuerySet
from django.http import Http404
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, WithJsonSchema
from rest_framework import exceptions, serializers
from rest_framework.parsers import BaseParser, JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import exception_handler

from ragchat.base.errors import NotFound, RateLimited, Refusal, TooLarge, as_outage
from ragchat.base.json_limits import read_json
from ragchat.base.paging import rows_after
from ragchat.base.text import clean_text

M = TypeVar("M", bound=Model)
S = TypeVar("S", bound="Shape")
T = TypeVar("T")
PAGE_SIZE = 100
_MOST_PROBLEMS = 20
_ONE_FILE = "Send one file, as a multipart field named file."

Created = tuple[S, Literal[201]]
Accepted = tuple[S, Literal[202]]
# Written with +00:00. A plain datetime is written with Z.
Moment = Annotated[
    datetime,
    PlainSerializer(datetime.isoformat, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


class CleanText(serializers.CharField):
    """Text that is cleaned of what cannot be stored, rather than refused for it."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        text = clean_text(data).strip()
        if not text and not self.allow_blank:
            self.fail("blank")
        return text


class BoundedJson(JSONParser):
    def parse(self, stream: Any, media_type: object = None, parser_context: object = None) -> Any:
        try:
            return read_json(stream.read())
        except ValueError as error:
            raise exceptions.ParseError(f"JSON parse error - {error}") from None


# A body or a query. It is parsed only when it is read, so that a route can give its 404 first.
class Form(serializers.Serializer[Any]):
    parser: type[BaseParser] = BoundedJson

    def read(self) -> dict[str, Any]:
        self.initial_data = self.context["given"]()
        if not self.is_valid():
            raise Refusal(" ".join(islice(_problems(self.errors), _MOST_PROBLEMS)))
        return dict(self.validated_data)


class OneFileForm(Form):
    parser = MultiPartParser
    file = serializers.FileField(
        allow_empty_file=True, error_messages={"required": _ONE_FILE, "invalid": _ONE_FILE}
    )

    def validate_file(self, file: T) -> T:
        if len(self.initial_data.getlist("file")) > 1:
            raise serializers.ValidationError(_ONE_FILE)
        return file


# A reply, or a part of one. Its docstring and those of its fields are published in the schema.
class Shape(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )

    @classmethod
    def of(cls, row: object, **given: object) -> Self:
        """A required field that is not given is the row's attribute of that name."""
        taken = {name: getattr(row, name) for name in cls._required() if name not in given}
        return cls(**taken, **given)

    @classmethod
    @cache
    def _required(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.is_required()]

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


def optional() -> Any:
    """For a field that is left out of the reply unless it is set."""
    return Field(default_factory=lambda: None)


def one_of(values: Iterable[str]) -> WithJsonSchema:
    """For `Annotated[str, one_of(Turn.Status)]`, so that the choices are listed only once."""
    return WithJsonSchema({"type": "string", "enum": [str(value) for value in values]})


class ErrorShape(Shape):
    detail: str
    code: str = optional()


class Page(Shape, Generic[S]):
    # Or pydantic would search the whole stack for the source of each kind of page, at every start.
    model_config = ConfigDict(use_attribute_docstrings=False)

    results: list[S]
    next: str | None = Field(description="The address of the next page")


@dataclass(frozen=True)
class Pager:
    request: Request

    def page(self, rows: QuerySet[M], ordering: str, describe: Callable[[M], S]) -> Page[S]:
        page, cursor = rows_after(rows, ordering, self.request.GET.get("cursor"), PAGE_SIZE)
        after = cursor and replace_query_param(self.request.build_absolute_uri(), "cursor", cursor)
        return Page(results=[describe(row) for row in page], next=after)


def page_from(
    request: Request, items: Sequence[T] | QuerySet[Any, T], start: int
) -> tuple[Sequence[T], str | None]:
    """For a list that no cursor can walk: one page of it, and the address of the next."""
    end = start + PAGE_SIZE
    after = replace_query_param(request.build_absolute_uri(), "start", end)
    found = list(items[start : end + 1])
    return found[:PAGE_SIZE], after if found[PAGE_SIZE:] else None


def describe_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Http404):
        error = NotFound("There is no such thing here, or it is not yours.")
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge("The request is too large.")
    elif isinstance(error, RecursionError):
        error = Refusal("The JSON is nested too deeply.")
    error = as_outage(error) or error
    if isinstance(error, Refusal):
        response = Response(ErrorShape.of(error, code=error.code).plain(), error.status)
        if isinstance(error, RateLimited):
            response["Retry-After"] = str(error.retry_after)
        return response
    if isinstance(error, exceptions.NotAuthenticated):
        error.detail = exceptions.ErrorDetail("Sign in, or send Authorization: Bearer TOKEN.")
    return exception_handler(error, context)


def _problems(errors: object, field: str = "") -> Iterator[str]:
    if isinstance(errors, dict):
        for name, inner in errors.items():
            path = field if name == "non_field_errors" else f"{field}.{name}".lstrip(".")
            yield from _problems(inner, path)
    elif isinstance(errors, list):
        for inner in errors:
            yield from _problems(inner, field)
    else:
        yield _naming(field, str(errors)) if field else str(errors)


def _naming(field: str, problem: str) -> str:
    """Pages show these to people, so the field's name goes into the sentence where it can."""
    named = problem.replace("This field", f"The {field}").replace("this field", f"the {field}")
    return named if named != problem else f"{field}: {problem}"
