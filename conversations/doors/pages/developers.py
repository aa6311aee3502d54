"""The page that shows the OpenAPI schema to people."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from conversations.doors.rest.server import schema_for
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User

Schema = dict[str, Any]

_LIMITS = {
    "minimum": "at least {:,}",
    "maximum": "at most {:,}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
}


@page_for(Role.MEMBER)
def developers(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "interfaces/docs.html", _outline(schema_for(request)))


def _outline(schema: Schema) -> dict[str, Any]:
    shapes = schema["components"]["schemas"]
    sections: dict[str, list[dict[str, Any]]] = {tag["name"]: [] for tag in schema["tags"]}
    bodies = set()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            media_type, body = next(iter(content.items()), ("", {"schema": {}}))
            bodies.add(name := _name_of(body["schema"]))
            described = {
                "method": method.upper(),
                "path": path,
                "query": _query(operation),
                "media_type": media_type,
                "body": _fields(shapes.get(name, body["schema"])),
                "replies": _replies(operation),
            }
            sections[operation["tags"][0]].append(operation | described)
    return {
        "about": schema["info"]["description"],
        "site": schema["servers"][0]["url"],
        "sections": sections,
        "shapes": [
            {"name": name, "description": shape.get("description", ""), "fields": _fields(shape)}
            for name, shape in shapes.items()
            if name not in bodies
        ],
    }


def _query(operation: Schema) -> list[dict[str, Any]]:
    return [
        _field(each["name"], each["schema"] | each, each.get("required", False))
        for each in operation.get("parameters", [])
        if each["in"] == "query"
    ]


def _replies(operation: Schema) -> list[tuple[str, SafeString]]:
    return [
        (
            "Otherwise" if status == "default" else status,
            _either(
                _type_of(body["schema"]) if media_type == "application/json" else media_type
                for media_type, body in reply.get("content", {"no body": None}).items()
            ),
        )
        for status, reply in operation["responses"].items()
    ]


def _fields(shape: Schema) -> list[dict[str, Any]]:
    return [
        _field(name, field, name in shape.get("required", []))
        for name, field in shape.get("properties", {}).items()
    ]


def _field(name: str, field: Schema, required: bool) -> dict[str, Any]:
    notes = [words.format(field[limit]) for limit, words in _LIMITS.items() if limit in field]
    if not required:
        default = field.get("default")
        notes.append("optional" if default in (None, "") else f"{json.dumps(default)} by default")
    return {
        "name": name,
        "type": _type_of(field),
        "notes": notes,
        "description": field.get("description", ""),
    }


def _type_of(field: Schema) -> str:
    if name := _name_of(field):
        return format_html('<a href="#{0}">{0}</a>', name)
    if options := field.get("anyOf") or field.get("oneOf") or field.get("allOf"):
        return _either(map(_type_of, options))
    if values := field.get("enum") or ([field["const"]] if "const" in field else []):
        return _either(map(json.dumps, values))
    kinds = field.get("type", "any")
    return _either(_kind(kind, field) for kind in (kinds if isinstance(kinds, list) else [kinds]))


def _kind(kind: str, field: Schema) -> str:
    if kind == "array":
        return format_html("list of {}", _type_of(field["items"]))
    return str(field.get("format", kind)) if kind == "string" else kind


def _name_of(field: Schema) -> str:
    return str(field.get("$ref", "")).rpartition("/")[2]


def _either(options: Any) -> SafeString:
    return format_html_join(" or ", "{}", ((option,) for option in options))
