"""What a running server offers to programs, and what of an earlier offer is gone.

What is gone is given as (where, name) pairs, where the name is the one for CHANGELOG.md.
"""

import re

from tests.promises.releases import code_in
from tests.support.clients import expect


def offered_by(server, admin, office, release):
    addresses = {
        found[1]
        for span in code_in(release.user_docs)
        if (found := re.fullmatch(r"(?:GET )?(/[a-z0-9/]+)", span))
    }
    metrics = {"Authorization": f"Bearer {server.metrics_token}"}
    listing = admin.post(
        f"{server.url}/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        headers={"Accept": "application/json, text/event-stream"},
    )
    return {
        "schema": expect(admin.get("schema/")),
        "addresses": {each for each in addresses if office.get(each).status_code != 404},
        "metrics": set(re.findall(r"# TYPE (\w+)", office.get("/metrics", headers=metrics).text)),
        "tools": {tool["name"]: tool for tool in expect(listing)["result"]["tools"]},
    }


def gone_from(old, new, where=""):
    """The fields that a reply has lost. Also checks that the others are as they were."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from gone_from(value, new[name], f"{where} {name}")
            else:
                yield where, name
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from gone_from(*pair, f"{where} {index}")
    else:
        assert new == old, where


def operations(schema):
    """By the names that the docs give them, such as `GET documents/ID/`."""
    return {
        f"{method.upper()} {re.sub('{.*?}', 'ID', path).removeprefix('/api/v1/')}": (
            inlined(operation, schema) | {"method": method, "path": path}
        )
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    }


def inlined(part, schema):
    if isinstance(part, list):
        return [inlined(each, schema) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return inlined(schema["components"]["schemas"][part["$ref"].split("/")[-1]], schema)
    return {name: inlined(each, schema) for name, each in part.items()}


def gone_from_schema(old, new):
    today = operations(new)
    for route, before in operations(old).items():
        if route not in today:
            yield "routes", route
            continue
        now = today[route]
        if now["operationId"] != before["operationId"]:
            yield route, before["operationId"]  # a generated client's name for it
        yield from gone_from_request(_query(before), _query(now), route)
        for media, body in _bodies(before.get("requestBody", {})).items():
            taken = _bodies(now.get("requestBody", {})).get(media, {})
            yield from gone_from_request(body, taken, route)
        for status, reply in before["responses"].items():
            for media, body in _bodies(reply).items():
                given = _bodies(now["responses"].get(status, {})).get(media, {})
                yield from _gone_from_reply(body, given, f"{route} {status}")


def gone_from_request(old, new, where):
    """Fields and choices that are no longer taken, and fields that are now demanded."""
    before, now = _fields(old), _fields(new)
    for path, field in before.items():
        if path not in now or not _kinds(field) <= _kinds(now[path]):
            yield where, path[-1]
        elif choices := _choices(now[path]):
            yield from ((where, str(each)) for each in _choices(field) - choices)
    for path in _required(new) - _required(old):
        if len(path) == 1 or path[:-1] in before:
            yield where, path[-1]


def _gone_from_reply(old, new, where):
    now, may_be_left_out = _fields(new), _required(old) - _required(new)
    for path, field in _fields(old).items():
        if path not in now or path in may_be_left_out or not _kinds(now[path]) <= _kinds(field):
            yield where, path[-1]


def _bodies(part):
    return {media: each["schema"] for media, each in part.get("content", {}).items()}


def _query(operation):
    query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
    return {
        "properties": {each["name"]: each["schema"] for each in query},
        "required": [each["name"] for each in query if each.get("required")],
    }


def _forms(shape):
    """A shape, its alternatives and its items."""
    yield shape
    inner = [each for name in ("anyOf", "oneOf", "allOf") for each in shape.get(name, [])]
    for each in inner + ([shape["items"]] if "items" in shape else []):
        yield from _forms(each)


def _fields(shape, path=()):
    fields = {}
    for form in _forms(shape):
        for name, field in form.get("properties", {}).items():
            fields |= {(*path, name): field} | _fields(field, (*path, name))
    return fields


def _required(shape):
    return {
        (*path, name)
        for path, field in ({(): shape} | _fields(shape)).items()
        for form in _forms(field)
        for name in form.get("required", [])
    }


def _kinds(shape):
    kinds = [form.get("type", []) for form in _forms(shape)]
    return {kind for each in kinds for kind in ([each] if isinstance(each, str) else each)}


def _choices(shape):
    return {choice for form in _forms(shape) for choice in form.get("enum", [])}
