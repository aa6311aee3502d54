"""Reads one conversation of Claude's export."""

import mimetypes
import re
from collections import defaultdict
from pathlib import PurePosixPath

from conversations.models import Turn
from conversations.transfer.imports.products.chats import (
    UNSEEN,
    Chat,
    LeftOut,
    Node,
    Part,
    checked_messages,
    damaged,
)
from conversations.transfer.imports.products.drafts import Draft, Edit
from conversations.transfer.imports.products.fields import (
    Fields,
    at,
    id_at,
    objects_at,
    text_at,
    time_at,
)
from conversations.transfer.imports.products.markup import (
    attributes_in,
    citation,
    link,
    outside_code,
    titled,
    with_formulas,
)
from ragchat.base.text import clean_text

_ROLES = {"human": Turn.Role.USER, "assistant": Turn.Role.ASSISTANT}
# Before artifacts were tool calls, they were tags in the text.
_TAG = outside_code(
    r"<ant(?P<tag>Artifact|Thinking)(?P<given>[^<>]*+)>(?P<body>(?s:.*?))(?:</ant(?P=tag)>|\Z)"
)


def read(chat: Fields) -> Chat:
    listed = chat["chat_messages"]
    if not (its_id := id_at(chat, "uuid")):
        raise damaged("uuid")
    by_id = {id_at(each, "uuid"): each for each in listed} if isinstance(listed, list) else None
    nodes, previous = {}, None
    for key, message in checked_messages(by_id, "chat_messages").items():
        # Older exports name no parents, and are one branch.
        nodes[key] = _node(message, id_at(message, "parent_message_uuid") or previous)
        previous = key
    shown = id_at(chat, "current_leaf_message_uuid")
    title, created_at = text_at(chat, "name"), time_at(chat, "created_at")
    return Chat(f"claude:{its_id}", title, created_at, nodes, shown)


def _node(message: Fields, parent: str | None) -> Node:
    role = _ROLES.get(text_at(message, "sender"), UNSEEN)
    node = Node(parent, role, time_at(message, "created_at"))
    if role == UNSEEN:
        return node
    # Where there are blocks, `text` also holds the thinking, and stand-ins for tools.
    blocks = list(objects_at(message, "content")) or [{"type": "text", "text": message.get("text")}]
    for block in blocks:
        _read_block(node, block)
    attached = list(objects_at(message, "attachments"))
    for each in attached:
        node.attach(text_at(each, "file_name"), text_at(each, "extracted_content"))
    names = {text_at(each, "file_name") for each in attached}
    for each in objects_at(message, "files" if message.get("files") else "files_v2"):
        if (name := text_at(each, "file_name")) not in names:
            kind = mimetypes.types_map.get(PurePosixPath(name).suffix.lower(), "")
            node.attach(name, is_picture=kind.startswith("image/"))
    return node


def _read_block(node: Node, block: Fields) -> None:
    match text_at(block, "type"):
        case "text" | "voice_note" if node.role == Turn.Role.USER:
            node.parts.append(text_at(block, "text"))
        case "text" | "voice_note":
            node.parts.append(with_formulas(_untagged(_cited(block, "text", "citations"), node)))
        case "tool_use" if written := _written(text_at(block, "name"), block.get("input")):
            node.parts.append(written)
        case "thinking":
            node.left_out[LeftOut.REASONING] += 1
        case "image":
            node.left_out[LeftOut.PICTURES] += 1
        case "tool_result" | "token_budget":
            pass  # a result is counted with its call
        case "tool_use":
            node.left_out[LeftOut.TOOL_STEPS] += 1
        case _:
            node.left_out[LeftOut.HIDDEN] += 1


def _written(tool: str, given: object) -> Part | None:
    key = text_at(given, "id") or text_at(given, "path")
    if tool in ("artifacts", "str_replace") and text_at(given, "old_str"):
        return Edit(key, text_at(given, "old_str"), text_at(given, "new_str"))
    if tool == "artifacts" and (text := _cited(given, "content", "md_citations")):
        is_new = text_at(given, "command") != "rewrite"
        title = text_at(given, "title") or "Artifact"
        return Draft(key, text, title * (is_new or bool(at(given, "type"))), _language(given))
    if tool == "create_file" and (text := text_at(given, "file_text")):
        path = PurePosixPath(key)
        return Draft(key, text, path.name, None if path.suffix == ".md" else path.suffix[1:])
    if tool.startswith("message_compose"):
        drafts = objects_at(given, "variants")
        return "\n\n".join(titled(text_at(d, "subject"), text_at(d, "body")) for d in drafts)
    return None


def _language(artifact: object) -> str | None:
    """Its type is like text/markdown, image/svg+xml or application/vnd.ant.react."""
    kind = re.split(r"[/.]", text_at(artifact, "type"))[-1].removesuffix("+xml")
    language = text_at(artifact, "language") or kind
    return None if language in ("", "markdown") else language


def _cited(fields: object, name: str, citations: str) -> str:
    """Each link goes where the words that it supports end."""
    text, links = id_at(fields, name), defaultdict(list)
    for each in objects_at(fields, citations):
        end = each.get("end_index")
        address = text_at(each, "url") or text_at(each, "details", "url")
        end = end if isinstance(end, int) and 0 < end < len(text) else len(text)
        links[end].append(link(text_at(each, "title"), address))
    ends = sorted(links)
    spans = zip([0, *ends], [*ends, None], strict=True)
    return clean_text("".join(text[a:b] + citation(links[b] if b else []) for a, b in spans))


def _untagged(text: str, node: Node) -> str:
    def shown(found: re.Match[str]) -> str:
        if found["tag"] == "Artifact":
            given = attributes_in(found["given"])
            return "\n" + titled(
                given.get("title", ""), found["body"].strip("\n"), _language(given)
            )
        if found["code"] or not found[0].endswith("</antThinking>"):
            return found[0]
        node.left_out[LeftOut.REASONING] += 1
        return ""

    return _TAG.sub(shown, text)
