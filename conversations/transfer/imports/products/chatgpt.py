"""Reads one conversation of ChatGPT's export."""

from collections import Counter

from conversations.models import Turn
from conversations.transfer.imports.json_list import value_in
from conversations.transfer.imports.products.chatgpt_marks import without_marks
from conversations.transfer.imports.products.chats import (
    UNSEEN,
    Chat,
    LeftOut,
    Node,
    checked_messages,
    damaged,
)
from conversations.transfer.imports.products.drafts import Draft, Edit
from conversations.transfer.imports.products.fields import (
    Fields,
    at,
    id_at,
    list_at,
    objects_at,
    text_at,
    time_at,
)
from conversations.transfer.imports.products.markup import titled

_SAID = ("text", "multimodal_text", "code")
_CREATE, _UPDATE, _COMMENT = (f"canmore.{verb}_textdoc" for verb in ("create", "update", "comment"))


def read(chat: Fields) -> Chat:
    mapping = checked_messages(chat["mapping"], "mapping")
    # It is the tool's reply that says which canvas a call was for.
    canvases = {
        id_at(each, "parent"): text_at(each, "message", "metadata", "canvas", "textdoc_id")
        for each in mapping.values()
    }
    nodes = {key: _node(each, canvases.get(key, "")) for key, each in mapping.items()}
    # The oldest exports give a conversation no id, but its first node has one.
    its_id = id_at(chat, "conversation_id") or id_at(chat, "id") or next(iter(mapping), "")
    return Chat(
        f"chatgpt:{its_id}",
        text_at(chat, "title"),
        time_at(chat, "create_time"),
        nodes,
        id_at(chat, "current_node"),
        bool(chat.get("is_do_not_remember")),
    )


def _node(fields: Fields, canvas: str) -> Node:
    parent, message = id_at(fields, "parent"), fields.get("message")
    if message is None:
        return Node(parent)
    if not (role := text_at(message, "author", "role")):
        raise damaged("mapping")
    node = Node(parent, UNSEEN, time_at(message, "create_time"))
    kind = text_at(message, "content", "content_type") or "text"
    recipient = text_at(message, "recipient") or "all"
    is_hidden = at(message, "metadata", "is_visually_hidden_from_conversation")
    if report := _research_report(message):
        node.role = Turn.Role.ASSISTANT
        node.parts.append(without_marks(_text(report), at(report, "metadata"), node.left_out))
    elif recipient in (_CREATE, _UPDATE, _COMMENT):
        _read_canvas(node, recipient, value_in(_text(message)), canvas)
    elif role == "tool" or recipient != "all":
        _count_media(node, message)
        node.left_out = node.left_out or Counter([LeftOut.TOOL_STEPS])
    elif kind in ("thoughts", "reasoning_recap"):
        node.left_out[LeftOut.REASONING] += 1
    elif role in Turn.Role.values and kind in _SAID and not is_hidden:
        node.role = role
        _read_said(node, message, kind)
    return node


def _read_said(node: Node, message: object, kind: str) -> None:
    text = _text(message)
    if kind == "code" and text.strip():
        text = titled("", text, text_at(message, "content", "language"))
    elif node.role == Turn.Role.ASSISTANT:
        text = without_marks(text, at(message, "metadata"), node.left_out)
    node.parts.append(text)
    attached = list(objects_at(message, "metadata", "attachments"))
    for each in attached:
        is_picture = text_at(each, "mime_type").startswith("image/") or "width" in each
        node.attach(text_at(each, "name"), is_picture=is_picture)
    _count_media(node, message)


def _text(message: object) -> str:
    """What was spoken has its transcript as `text`."""
    parts = list_at(message, "content", "parts") or [at(message, "content")]
    texts = (part if isinstance(part, str) else at(part, "text") for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _count_media(node: Node, message: object) -> None:
    kinds = [text_at(part, "content_type") for part in objects_at(message, "content", "parts")]
    pictures = kinds.count("image_asset_pointer")
    recordings = sum(kind.endswith("asset_pointer") for kind in kinds) - pictures
    # An uploaded picture is among the attachments too.
    node.left_out |= Counter({LeftOut.PICTURES: pictures, LeftOut.RECORDINGS: recordings})


def _research_report(message: object) -> object:
    state = at(message, "metadata", "chatgpt_sdk", "widget_state")
    report = at(value_in(state) if isinstance(state, str) else state, "report_message")
    return report if _text(report).strip() else None


def _read_canvas(node: Node, recipient: str, call: object, canvas: str) -> None:
    if recipient == _CREATE and (text := text_at(call, "content")):
        title, kind = text_at(call, "name") or "Canvas", text_at(call, "type")
        language = None if kind in ("", "document") else kind.removeprefix("code/")
        node.parts.append(Draft(canvas or title, text, title, language))
    for update in objects_at(call, "updates"):
        pattern, new = text_at(update, "pattern"), text_at(update, "replacement")
        if pattern == ".*":
            node.parts.append(Draft(canvas, new))
        else:
            node.parts.append(Edit(canvas, pattern, new, True, bool(update.get("multiple"))))
    node.parts += [text_at(each, "comment") for each in objects_at(call, "comments")]
    if not node.parts:
        node.left_out[LeftOut.TOOL_STEPS] += 1
