"""A chat server that costs almost nothing to run: `python -m benchmarks.load.model PORT`.

A request for /pace/N sets the milliseconds between tokens, of which an answer has a hundred.
"""

import asyncio
import json
import re
import sys
from contextlib import suppress
from itertools import cycle, islice

ANSWER_TOKENS = 100

_STREAM = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)


class Model:
    pause = 0.0

    async def serve(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                if pace := re.match(r"GET /pace/(\d+)", head):
                    self.pause = int(pace[1]) / 1000
                    writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
                    continue
                length = int(re.search(r"(?i)content-length: (\d+)", head)[1])
                request = json.loads(await reader.readexactly(length))
                await self._stream(reply_to(request["messages"]), writer)
        writer.close()

    async def _stream(self, tokens, writer):
        writer.write(_STREAM)
        for token in tokens:
            if self.pause:
                await asyncio.sleep(self.pause)
            writer.write(_event({"delta": {"content": token}, "finish_reason": None}))
            await writer.drain()
        writer.write(_event({"delta": {}, "finish_reason": "stop"}))
        writer.write(_chunk(b"data: [DONE]\n\n") + _chunk(b""))


def reply_to(messages):
    """As a good model would: a rewrite names the subject, and an answer draws on its source."""
    instructions, last = messages[0]["content"], messages[-1]["content"]
    if instructions.startswith("Rewrite"):
        subjects = re.findall(r"^assistant: (.*?):", last, re.MULTILINE) or ["it"]
        question = last.rpartition("last message: ")[2]
        return re.findall(r"\s*\S+", re.sub(r"\bit\b", subjects[-1], question, count=1))
    if said := re.findall(r'^([A-Z]) \(.*?\): "(.*)"$', last, re.MULTILINE):
        notes = {letter: _notes_on(message) for letter, message in said}
        return re.findall(r"\s*\S+", json.dumps(notes))
    if "JSON" in instructions:  # the first release asks only for what its rules missed
        return ['{"', "facts", '":', " []", "}"]
    source = re.search(r"^\[1\] \(.*, (.*)\)\n([^<]+)", last, re.MULTILINE)
    words = f"{source[1]}: {source[2]}".split() if source else last.split()
    first, *rest = islice(cycle(words), ANSWER_TOKENS - 1)
    return [first, *(f" {word}" for word in rest), " [1]"]


def _notes_on(message):
    return [{"quote": each, "fact": each} for each in re.findall(r"\bI [^.?]+(?=\.)", message)]


def _event(choice):
    event = {
        "id": "chatcmpl-0",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, **choice}],
    }
    return _chunk(f"data: {json.dumps(event)}\n\n".encode())


def _chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


async def main(port):
    server = await asyncio.start_server(Model().serve, "127.0.0.1", port, backlog=1024)
    print("ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
