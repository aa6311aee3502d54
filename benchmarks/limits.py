"""Sends a real server just under each limit and ten times it, while someone else asks questions."""

import io
import json
import re
import resource
import threading
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from websockets.exceptions import ConnectionClosed

from benchmarks.store import opened_store
from tests.sample_files import make_docx, make_zip
from tests.support import shop
from tests.support.clients import Client, http_client
from tests.support.processes import Server

MB = 2**20
JSON = {"Content-Type": "application/json", "Accept": "application/json"}
_MEMORY_TO_GROW = 2**30
_WORD_FILE = make_docx("<p><r><t>The roof was mended in May.</t></r></p>")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose names start so")
    asked = parser.parse_args()
    with opened_store("embedded"), Server() as server, ThreadPoolExecutor(1) as pool:
        from ragchat.accounts.tokens import issue_token
        from ragchat.accounts.users import add_user, new_user

        users = (add_user(new_user(name, None), "staff") for name in ("sender", "other"))
        sender, other = (Client(server, issue_token(user, "benchmark")) for user in users)
        for name, text in shop.DOCUMENTS.items():
            sender.add(name, text)
        other.ask(other.start(), "Hello")
        process = Path(f"/proc/{server.process.pid}")
        cap = _bytes_of(process, "VmData") + _MEMORY_TO_GROW
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
        print(f"{'':38} {'outcome':9} {'seconds':>7} {'+MB':>5} {'slowest other answer':>21}")
        for name, prepare in _cases(sender):
            if name.startswith(asked.only):
                send, is_over = prepare(), threading.Event()
                (process / "clear_refs").write_text("5")  # the peak starts again
                before, waits = _bytes_of(process, "VmRSS"), pool.submit(_ask_until, other, is_over)
                started = time.perf_counter()
                try:
                    outcome = send()
                finally:
                    is_over.set()
                seconds = time.perf_counter() - started
                grown = (_bytes_of(process, "VmHWM") - before) / MB
                print(f"{name:38} {outcome!s:9} {seconds:7.2f} {grown:5.0f} {waits.result():21.2f}")
        print(f"Tracebacks: {server.output.count('Traceback')}")


def _bytes_of(process, measure):
    return int(re.search(rf"{measure}:\s+(\d+)", (process / "status").read_text())[1]) * 1024


def _ask_until(client, is_over):
    waits = []
    while not waits or not is_over.wait(0.05):
        conversation, started = client.start(), time.perf_counter()
        client.ask(conversation, "How long does a refund take?")
        waits.append(time.perf_counter() - started)
    return max(waits)


def _cases(client):
    """Each makes its input, and gives the function that sends it."""
    from tests.support.foreign_exports import rich_chats

    chat, root = client.start(), client.server.url
    stranger = http_client(client.server, "/api/v1/")

    def post(address, body):
        return lambda: client.post(address, content=body, headers=JSON).status_code

    def upload(address, name, content, megabytes, ends_at):
        file = (name, _padded(content, megabytes))

        def send():
            sent = client.post(address, files={"file": file}).json()
            return client.ended(f"{ends_at}{sent['id']}/")["status"]

        return send

    def flood(address, megabytes, has_length=True):
        """Signed out, and with no pause for a reply."""
        headers = {"Content-Length": str(megabytes * MB)} if has_length else {}
        body = (bytes(MB) for _ in range(megabytes))
        return lambda: stranger.post(address, content=body, headers=headers).status_code

    def frame(text):
        with client.socket(chat) as socket:
            try:
                socket.connection.send(text)
                event = socket.receive()
                return event.get("code", event["type"])
            except ConnectionClosed as closure:
                return closure.rcvd.code if closure.rcvd else "closed"

    def transcript(*said):
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(said)
        ]
        return json.dumps({"conversations": [{"messages": messages}]})

    def show(answer):
        sent = client.post("conversations/import/", content=transcript("Hi", answer), headers=JSON)
        address = f"conversations/{sent.json()['conversations'][0]['id']}/turns/?html=true"
        return lambda: client.get(address).status_code

    yield "Nothing", lambda: partial(time.sleep, 1)
    for size in (31_990, 320_000):
        question = json.dumps({"content": "Hello " + "." * size})
        yield f"Message, {size:,} stops", partial(post, f"conversations/{chat}/turns/", question)
    asking = '"model": "ragchat", "messages": [{"role": "user", "content": "Hi"}]'
    doors = {
        "REST": ("conversations/", '"temporary": false'),
        "/v1": (f"{root}/v1/chat/completions", asking),
        "MCP": (f"{root}/mcp", '"jsonrpc": "2.0", "id": 1, "method": "ping"'),
    }
    shapes = {f"{n} deep": "[" * (n - 1) + "]" * (n - 1) for n in (64, 640)}
    shapes |= {f"{n:,} values": json.dumps([0] * n, separators=",:") for n in (49_990, 500_000)}
    for door, (address, fields) in doors.items():
        for shape, value in (shapes | {"2.4 MB": f'"{"a" * int(2.4 * MB)}"'}).items():
            yield f"{door}, {shape}", partial(post, address, f'{{{fields}, "more": {value}}}')
        yield f"{door}, 25 MB", partial(flood, address, 25)
    for shape, value in (
        shapes | {f"{n} MB": f'"{"a" * int(n * MB)}"' for n in (0.99, 10)}
    ).items():
        text = f'{{"type": "resume", "turn": "{chat}", "more": {value}}}'
        yield f"Frame, {shape}", partial(partial, frame, text)
    yield "Recording, 100 MB", partial(flood, "transcriptions/", 100)
    export = make_zip({"conversations.json": json.dumps(rich_chats())})
    attached = f"conversations/{chat}/attachments/"
    for kind, limit, address, name, content, ends_at in (
        ("Attachment", 20, attached, "a.docx", _WORD_FILE, attached),
        ("Document", 100, "documents/", "a.docx", _WORD_FILE, "documents/"),
        ("Export", 200, "me/import/", "a.zip", export, "me/imports/"),
    ):
        under = limit - 0.1
        yield f"{kind}, {under} MB", partial(upload, address, name, content, under, ends_at)
        yield f"{kind}, {limit * 10} MB", partial(flood, address, limit * 10)
        yield f"{kind}, {limit * 10} MB in chunks", partial(flood, address, limit * 10, False)
    for name, part in (
        ("![", "!["),
        ("lines", "a\n"),
        ("formulas", "$a$ "),
        ("cells", "|a|\n|-|\n\n"),
    ):
        yield f"Answer, 200,000 of {name}", partial(show, part * (200_000 // len(part)))
    importing = partial(post, "conversations/import/")
    yield "Answer, 2,000,000", lambda: importing(transcript("Hi", "![" * 10**6))
    yield (
        "Import, 48 MB of []",
        lambda: importing(b'{"conversations":[' + b"[]," * 16 * MB + b"[]]}"),
    )
    yield "Import, 500 MB", partial(flood, "conversations/import/", 500)
    yield "Import, 49 MB", lambda: importing(transcript(*["Mend the roof. " * 13_000] * 264))


def _padded(zipped, megabytes):
    """As a file is whose size is nearly all pictures."""
    with ZipFile(file := io.BytesIO(zipped), "a") as archive:
        archive.writestr("picture.png", bytes(int(megabytes * MB)))
    return file.getvalue()


if __name__ == "__main__":
    main()
