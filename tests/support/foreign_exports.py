"""Small exports in the shapes that ChatGPT and Claude use."""

import io
import json
import zipfile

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
