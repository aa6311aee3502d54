"""Finds the product's regular expressions, and makes repetitive text out of each one's parts."""

import ast
import importlib
import random
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from re import _compiler, _parser

ROOT = Path(__file__).parents[2]
PACKAGES = ("ragchat", "knowledge", "conversations")
ANCHORED = {"match", "fullmatch"}
_FUNCTIONS = {"compile", "sub", "subn", "split", "search", "findall", "finditer", *ANCHORED}
_FLAGS_AT = {"compile": 1, "sub": 4, "subn": 4, "split": 3}
_CHARACTERS = "aA1 \n.,-_\"'`<>[]()\\$é中。\0"


def source_files():
    files = (file for package in PACKAGES for file in sorted((ROOT / package).rglob("*.py")))
    return [file for file in files if re.search(r"(?m)^import re$", file.read_text())]


def patterns_of(file):
    """Each with a method that runs it. One that is only ever matched at a place is tried so."""
    name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    return patterns_in(file.read_text(), vars(importlib.import_module(name)))


def patterns_in(source, names):
    nodes, found = list(ast.walk(ast.parse(source))), defaultdict(set)
    methods = {id(node.value): node.attr for node in nodes if isinstance(node, ast.Attribute)}
    loads = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for name in stored & names.keys():
        uses = {methods.get(id(node)) for node in loads if node.id == name} - {"pattern"}
        for pattern in _patterns_within(names[name]):
            found[pattern] |= uses or {None}
    loops = [node for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        module, _, function = ast.unparse(call.func).partition(".")
        if module == "re" and function in _FUNCTIONS:
            for pattern in _patterns_given(call, function, loops, names):
                if function != "compile" or pattern not in found:
                    found[pattern].add(function)
    runs = {(p, use if use in ANCHORED else "findall") for p, uses in found.items() for use in uses}
    return sorted(runs, key=repr)


def _patterns_within(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _patterns_within(each)


class _Names(dict):
    """A part that is known only while the program runs is taken to be a word."""

    def __missing__(self, name):
        return __builtins__.get(name, "word")


def _patterns_given(call, function, loops, names):
    flags = [k.value for k in call.keywords if k.arg == "flags"]
    flags += call.args[_FLAGS_AT.get(function, 2) :]
    made = f"re.compile({', '.join(map(ast.unparse, [call.args[0], *flags]))})"
    used = {node.id for node in ast.walk(call.args[0]) if isinstance(node, ast.Name)}
    for loop in loops:
        is_around = not isinstance(loop, ast.For) or loop.lineno <= call.lineno <= loop.end_lineno
        if is_around and used & {getattr(node, "id", None) for node in ast.walk(loop.target)}:
            with suppress(NameError):
                each = f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
                return eval(f"[{made} {each}]", dict(names))
    with suppress(AttributeError, TypeError):
        return [eval(made, dict(names), _Names(names))]
    return []  # all of it is made while running


def repetitions_for(pattern):
    """Each is a start, a part to repeat, and an end that may spoil the match."""
    tree, chance = _parser.parse(pattern.pattern, pattern.flags), random.Random(0)
    found = {("", character) for character in _CHARACTERS}
    for _ in range(6):
        _walk(tree, "", chance, loops := [])
        for before, part in loops:
            found |= {(before, part), ("", before + part), ("", f"{before}{part} ")}
            found |= {("", before), (before, f"{part} ")}
    texts = [(start, part, "\x01") for start, part in sorted(found) if part]
    if isinstance(pattern.pattern, bytes):
        return [tuple(each.encode("latin-1", "replace") for each in text) for text in texts]
    return texts


def _walk(tree, text, chance, loops):
    """Adds a match of the tree to the text, and notes what leads up to each unbounded repeat."""
    for kind, value in tree:
        if kind.name.endswith("_REPEAT"):
            least, most, body = value
            part = _walk(body, text, chance, loops)[len(text) :]
            if most > 1000:
                loops.append((text, part))
                loops += [(text, each) for each in _accepted(body) if each in " \n1"]
            text += part * max(least, chance.randint(0, 1))
        elif kind.name == "BRANCH":
            text = chance.choice([_walk(each, text, chance, loops) for each in value[1]])
        elif kind.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            text = _walk(value[-1] if kind.name == "SUBPATTERN" else value, text, chance, loops)
        elif kind.name.startswith("ASSERT"):
            ahead = _walk(value[1], text, chance, loops)
            text = ahead if kind.name == "ASSERT" and value[0] < 0 else text
        elif kind.name == "LITERAL":
            text += chr(value)
        elif kind.name in ("IN", "ANY", "NOT_LITERAL"):
            text += chance.choice(_members(kind, tuple(value) if kind.name == "IN" else value))
    return text


def _accepted(body):
    kind, value = body[0]
    return _members(kind, tuple(value)) if len(body) == 1 and kind.name == "IN" else ""


@cache
def _members(kind, value):
    listed = value if kind.name == "IN" else ()
    own = [
        chr(v if k.name == "LITERAL" else v[0]) for k, v in listed if k.name in ("LITERAL", "RANGE")
    ]
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [(kind, value)]), re.UNICODE)
    return [each for each in [*own[:8], *_CHARACTERS] if one.match(each)] or ["a"]
