"""Whatever is imported gives conversations or a clear refusal, in bounded memory."""

import io
import json
import os
import random
from contextlib import suppress
from uuid import uuid4

import pytest

from conversations.transfer.imports import jobs, uploads
from conversations.transfer.imports.plain_json import read_transcripts
from conversations.transfer.imports.storing import MAX_MESSAGE_LENGTH
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_text
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.foreign_exports import import_file, mark, rich_chats, send, zipped

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 500))
SCRAPS = [
    *'\ue200\ue201\ue202\0\ud83d\n$`[](){}\\"😀',
    *["```", "$$", "[1]", r"\1", "(.*)", ":::writing{", ":::", "【1†a】", "https://", "\\C"],
    *['<details type="reasoning">', "</details>", "<antArtifact>", "<antThinking>", "(sandbox:a)"],
    *["<WritingBlock>", '<Cite refs={["turn0search0"]}/>', "<Entity />"],
    *(mark(kind, "[1]", "a") for kind in ("url", "entity", "genui", "products", "cite")),
]
ODD = [None, True, -1, 3, 10**30, 1e400, float("nan"), "", "0001-01-01T00:00:00+05:00", [], {}]
SAID = {"role": "user", "content": "Hi", "id": 1, "name": "Bo", "created_at": "2024-03-01T10:00"}


def values_in(value):
    yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from values_in(each)


def mutated(value, chance, spares):
    if isinstance(value, str) and value.startswith("{") and chance.random() < 0.8:
        return json.dumps(mutated(json.loads(value), chance, spares))
    if chance.random() < 0.02:
        return chance.choice(chance.choice([ODD, spares]))
    if isinstance(value, str) and chance.random() < 0.08:
        at = chance.randint(0, len(value))
        return value[:at] + "".join(chance.choices(SCRAPS, k=chance.randint(1, 6))) + value[at:]
    if isinstance(value, list):
        return [mutated(each, chance, spares) for each in value]
    if isinstance(value, dict):
        return {k: mutated(v, chance, spares) for k, v in value.items() if chance.random() > 0.02}
    return value


def check_storable(transcript):
    seen = {None}
    for turn in (message.turn for message in transcript.messages):
        assert turn.parent_id in seen and turn.pk not in seen
        assert turn.role in ("user", "assistant") and turn.created_at.tzinfo
        assert 0 < len(turn.content) <= MAX_MESSAGE_LENGTH
        assert turn.content == clean_text(turn.content)
        seen.add(turn.pk)
    assert transcript.head in seen


def test_a_mangled_export_gives_conversations_or_a_reason():
    chats, read = rich_chats(), 0
    spares = list(values_in(chats))
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        text = json.dumps(mutated(chats, chance, spares))
        content = bytearray(text.encode() if seed % 3 else zipped({"conversations.json": text}))
        for _ in range(3 * (seed % 4 == 0)):
            content[chance.randrange(len(content))] = chance.randrange(256)
        with suppress(Refusal):
            for item in jobs._items(uploads.listings_in(io.BytesIO(content)), uuid4()):
                assert item.tree or item.problem
                if item.tree:
                    check_storable(item.tree.transcript)
                    read += 1
    assert read > ROUNDS


def test_mangled_plain_json_gives_conversations_or_a_reason():
    given, read = [{"title": "One", "messages": [SAID] * 3}], 0
    for seed in range(ROUNDS):
        with suppress(Refusal):
            for each in read_transcripts(mutated(given, random.Random(seed), [SAID]))[0]:
                check_storable(each)
                read += 1
    assert read > ROUNDS / 4


@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        (b"[", b"[],", "No conversation"),
        (b'[{"chat_messages":[', b"[],", "2,000,000 parts"),
        (b"[", b"[", "nested too deeply"),
    ],
)
def test_a_file_of_empty_lists_is_refused(member, start, filler, cause):
    assert cause in import_file(member, start + filler * 2_000_000)["error"]


def test_a_request_of_empty_lists_is_refused_before_it_is_parsed(member):
    body, headers = b'{"conversations":[' + b"[]," * 2**21, {"Content-Type": "application/json"}
    reply = member.post("conversations/import/", content=body + b"[]]}", headers=headers)
    assert "parts" in expect(reply, 413)["detail"]


def test_a_row_of_empty_lists_is_refused(member):
    row = '{"sources":[' + "[]," * 60_000 + "[]]}"
    content = zipped(export_of(member).files | {"data/turns.json": row})
    assert "100,000 parts" in expect(send(member, content), 413)["detail"]


def test_a_zip_of_too_many_files_is_refused(member, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILES", 2)
    assert "over 2 files" in expect(send(member, zipped(dict.fromkeys("abc", ""))), 413)["detail"]
