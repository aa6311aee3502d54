"""Small exports in the shapes that ChatGPT, Claude and Open WebUI use."""

import io
import json
import zipfile
from uuid import uuid4

from tests.support.clients import expect

NOON = 1_700_000_000  # 14 November 2023, 22:13:20 UTC
CLAUDE_ROOT = "00000000-0000-4000-8000-000000000000"


def node(key, parent, role, *parts, kind="text", **fields):
    content = {"content_type": kind, "parts": list(parts)}
    message = {"id": key, "author": {"role": role}, "content": content, **fields}
    return {"id": key, "parent": parent, "message": message}


def gpt_chat(key, *nodes, shown=None, title="A chat"):
    """Its messages are a minute apart, unless they say otherwise."""
    for minute, each in enumerate(nodes):
        each["message"].setdefault("create_time", NOON + 60.0 * minute)
    root = {"id": "root", "parent": None, "message": None}
    return {
        "conversation_id": key,
        "title": title,
        "create_time": NOON,
        "mapping": {each["id"]: each for each in (root, *nodes)},
        "current_node": shown or (nodes[-1]["id"] if nodes else "root"),
    }


def plain_chat(key, *texts, **fields):
    nodes = [
        node(f"m{i}", f"m{i - 1}" if i else "root", ("user", "assistant")[i % 2], text)
        for i, text in enumerate(texts)
    ]
    return gpt_chat(key, *nodes, **fields)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return packed.getvalue()


def split_export():
    """Three files, with a hidden node and one broken chat."""
    hidden = {"metadata": {"is_visually_hidden_from_conversation": True}}
    bread = gpt_chat(
        "bread",
        node("s", "root", "system", ""),
        node("h", "s", "user", "My custom instructions", **hidden),
        node("q", "h", "user", "How do I bake bread?"),
        node("a", "q", "assistant", "Slowly. \ue200cite\ue202turn0search1\ue201"),
        title="Bread",
    )
    broken = {"conversation_id": "broken", "title": "Broken", "mapping": {"x": {"message": 7}}}
    return zipped(
        {
            "conversations-000.json": [bread],
            "conversations-001.json": [broken, plain_chat("tea", "Tea?", "Green.", title="Tea")],
            "conversations-002.json": [plain_chat("rain", "Will it rain?", "Yes.", title=None)],
            "shared_conversations.json": [{"id": "tea"}],
            "chat.html": "<html></html>",
            "export_manifest.json": {},
        }
    )


def send(client, content, **query):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return client.post("me/import/", files={"file": ("export", content)}, params=query)


def import_file(client, content):
    return client.ended(f"me/imports/{expect(send(client, content), 202)['id']}/")


def mark(*fields):
    return "\ue200" + "\ue202".join(fields) + "\ue201"


def canvas_call(key, parent, verb, canvas, **call):
    """The call, and the tool's reply, whose id ends in a plus."""
    reply = {"metadata": {"canvas": {"textdoc_id": canvas}}}
    return (
        node(key, parent, "assistant", json.dumps(call), recipient=f"canmore.{verb}_textdoc"),
        node(f"{key}+", key, "tool", "Done.", **reply),
    )


def claude_message(key, sender, *blocks, **fields):
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"uuid": key, "sender": sender, "text": "", "content": blocks, **fields}


def claude_chat(*messages, key="c", **fields):
    return {"uuid": key, "name": "A chat", "chat_messages": list(messages), **fields}


def tool_use(name, **given):
    return {"type": "tool_use", "name": name, "input": given}


def pasted(text, name=""):
    return {"attachments": [{"file_name": name, "file_type": "txt", "extracted_content": text}]}


def webui_message(key, parent, role, content, **fields):
    return {"id": key, "parentId": parent, "role": role, "content": content, **fields}


def webui_chat(*messages, key="c", shown=None, user="ann"):
    for minute, each in enumerate(messages):
        each.setdefault("timestamp", NOON + 60 * minute)
    history = {"messages": {m["id"]: m for m in messages}, "currentId": shown or messages[-1]["id"]}
    chat = {"id": "", "title": "A chat", "history": history, "timestamp": NOON * 1000}
    return {"id": key, "user_id": user, "title": "A chat", "chat": chat, "created_at": NOON}


def rich_chats():
    """One of each product's, with most of what their readers know."""
    cite, page = mark("cite", "turn0search0"), {"title": "Tides", "url": "https://sea.example/t"}
    formula = mark("genui", json.dumps({"math_block_widget_v2": {"content": "h = a \\sin t"}}))
    references = {"content_references": [{"matched_text": cite, "items": [page]}]}
    photo = {"attachments": [{"name": "quay.jpg", "mime_type": "image/jpeg"}]}
    edit = {"pattern": r"(\d+) boats", "replacement": r"\1 yachts", "multiple": True}
    chatgpt = gpt_chat(
        "tides",
        node("q", "root", "user", {"content_type": "image_asset_pointer"}, "Why?", metadata=photo),
        *canvas_call("c", "q", "create", "d", name="Notice", type="document", content="12 boats"),
        *canvas_call("u", "c+", "update", "d", updates=[edit]),
        node("a", "u+", "assistant", f"The moon. {cite}\n\n{formula}", metadata=references),
        title="Tides",
    )
    code = {"id": "s", "title": "Sum", "type": "application/vnd.ant.code", "language": "python"}
    cited = [{"end_index": 7, "details": {"url": "https://py.example/sum"}}]
    claude = claude_chat(
        claude_message("q", "human", "Add these up.", **pasted("1\n2\n3")),
        claude_message(
            "a",
            "assistant",
            {"type": "thinking", "thinking": "Hm."},
            {"type": "text", "text": "Use sum, as $n$ is small.", "citations": cited},
            tool_use("artifacts", command="create", content="print(sum(xs))", **code),
            tool_use("artifacts", command="update", id="s", old_str="xs", new_str="[1, 2, 3]"),
        ),
        name="Sums",
    )
    source = {"source": {"id": "f"}, "document": ["Nine."], "metadata": [{"name": "Hours.pdf"}]}
    file = {"type": "file", "name": "rota.txt", "file": {"data": {"content": "Monday: Bo"}}}
    output = [{"type": "reasoning"}, {"type": "message", "content": [{"text": "At nine [1]."}]}]
    webui = webui_chat(
        webui_message("q", None, "user", "When do we open?", files=[file]),
        webui_message("a", "q", "assistant", "", output=output, sources=[source]),
    )
    return [chatgpt, claude, webui | {"title": "Hours"}]


def read(chat):
    """The texts that it would be stored as, and what would be left out."""
    from conversations.transfer.imports.products.reading import read_chat
    from conversations.transfer.imports.trees import tree_of

    tree = tree_of(read_chat(chat), uuid4())
    return [each.turn.content for each in tree.transcript.messages], dict(+tree.left_out)
