"""Reads one chat of Open WebUI's export: a row of its table, or in the oldest only the chat."""

import json
import re
from collections import Counter

from conversations.models import Turn
from conversations.transfer.imports.products.chats import (
    UNSEEN,
    Chat,
    LeftOut,
    Node,
    checked_messages,
    damaged,
)
from conversations.transfer.imports.products.fields import (
    Fields,
    at,
    id_at,
    list_at,
    objects_at,
    text_at,
    time_at,
)
from conversations.transfer.imports.products.markup import (
    Room,
    citation,
    link,
    outside_code,
    titled,
    with_formulas,
)

_FOLDED = outside_code(
    r'<details\s[^<>]*?\btype="(?P<kind>reasoning|tool_calls|code_interpreter)"'
    r"(?s:.*?)(?:</details>|\Z)|\A\s*+<think>(?s:.*?)</think>"
)
_NUMBER = r"\d{1,4}(?:#[^,\[\]\s]++)?"
_CITATIONS = outside_code(rf" ?(?P<numbers>(?:\[{_NUMBER}(?:, ?{_NUMBER})*+\](?!\())++)")
_CITED = re.compile(r"[\[,] ?(\d+)")


def read(row: Fields) -> Chat:
    if not isinstance(chat := row.get("chat", row), dict):
        raise damaged("chat")
    messages = checked_messages(at(chat, "history", "messages") or _in_a_line(chat), "history")
    owner = id_at(row, "user_id")
    nodes = {key: _node(each, owner) for key, each in messages.items()}
    # A temporary chat has no id of its own, and one from the playground has none at all.
    its_id = id_at(row, "id")
    if not its_id or its_id.startswith("local"):
        first = next(iter(messages.values()), None)
        its_id = id_at(first, "id") or json.dumps(
            [text_at(chat, "title"), text_at(first, "content")]
        )
    return Chat(
        f"open-webui:{its_id}",
        text_at(row, "title") or text_at(chat, "title"),
        time_at(row, "created_at") or time_at(chat, "timestamp"),
        nodes,
        id_at(chat, "history", "currentId") or id_at(row, "current_message_id"),
        bool(at(row, "meta", "internal")),  # such as a sub-agent's, where a model asks
    )


def _in_a_line(chat: object) -> dict[str, Fields]:
    """A chat that was made through the API may have only the list."""
    messages, previous = {}, None
    for number, message in enumerate(objects_at(chat, "messages")):
        key = id_at(message, "id") or str(number)
        messages[key], previous = message | {"parentId": previous}, key
    return messages


def _node(message: Fields, owner: str) -> Node:
    role = text_at(message, "role")
    node = Node(id_at(message, "parentId"), UNSEEN, time_at(message, "timestamp"))
    if role not in Turn.Role.values:
        return node
    node.role = role
    text = text_at(message, "content") or _text_of_parts(message, node)
    if role == Turn.Role.USER:
        node.is_someone_elses = bool(owner) and id_at(message, "user_id") not in ("", owner)
        node.parts.append(text)
    else:
        text = _unfolded(_output(message, node) or text, node)
        node.parts.append(with_formulas(_with_sources_named(text, message)))
        if merged := text_at(message, "merged", "content"):
            node.parts.append(titled("Merged response", with_formulas(_unfolded(merged, node))))
        node.left_out[LeftOut.WIDGETS] += len(list_at(message, "embeds"))
    for each in objects_at(message, "files"):
        kind = text_at(each, "content_type") or text_at(each, "type")
        held = text_at(each, "file", "data", "content") or text_at(each, "content")
        node.attach(text_at(each, "name"), held, kind.startswith("image"))
    return node


def _text_of_parts(message: Fields, node: Node) -> str:
    parts = list(objects_at(message, "content"))
    node.left_out[LeftOut.PICTURES] += sum("image_url" in part for part in parts)
    return "".join(text_at(part, "text") for part in parts)


def _output(message: Fields, node: Node) -> str:
    """Newer answers are a list of items. Any `content` beside it only repeats them."""
    texts, steps = [], Counter[str]()
    for item in objects_at(message, "output"):
        kind = text_at(item, "type")
        if kind == "reasoning":
            steps[LeftOut.REASONING] += 1
        elif kind.endswith(("_call", "code_interpreter")):
            steps[LeftOut.TOOL_STEPS] += 1
        else:
            texts.append(_text_of_parts(item, node).strip())
    text = "\n\n".join(filter(None, texts))
    if text or not text_at(message, "content"):
        node.left_out += steps
    return text


def _unfolded(text: str, node: Node) -> str:
    def without(found: re.Match[str]) -> str:
        if found["code"] or not found[0].endswith(("</details>", "</think>")):
            return found[0]
        is_reasoning = found["kind"] in (None, "reasoning")
        node.left_out[LeftOut.REASONING if is_reasoning else LeftOut.TOOL_STEPS] += 1
        return ""

    return _FOLDED.sub(without, text).strip()


def _with_sources_named(text: str, message: Fields) -> str:
    sources, room = dict(enumerate(_sources(message), 1)), Room(text)

    def named(found: re.Match[str]) -> str:
        numbers = map(int, _CITED.findall(found["numbers"] or ""))
        return room.fitted(citation(sources.get(number, "") for number in numbers)) or found[0]

    return _CITATIONS.sub(named, text) if sources else text


def _sources(message: Fields) -> list[str]:
    """As its page numbers them: a passage for each, and those of one document share a number."""
    links: dict[str, str] = {}
    for source in objects_at(message, "sources" if message.get("sources") else "citations"):
        name, its_id = text_at(source, "source", "name"), text_at(source, "source", "id")
        for passage in list_at(source, "metadata") or [None]:
            key = text_at(passage, "source") or its_id
            if key not in links:
                label = text_at(passage, "name") or ("" if "://" in key else name or key)
                links[key] = link(label, key)
    return list(links.values())
