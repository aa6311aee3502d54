"""An OpenAI-compatible server on loopback, so that tests run the real client."""

import json
import secrets
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]

MODEL_NAME = "scripted"
USAGE = {"prompt_tokens": 11, "completion_tokens": 7}
_POLL_SECONDS = 0.01
_TO_REWRITE = "user's last message: "
_TO_READ, _TO_PICK = "You keep notes on a person", "You decide what a person's last message"


@dataclass(frozen=True)
class Reply:
    """A chunk is answer text (str), a whole event (dict) or exactly what to send (bytes)."""

    chunks: Iterable[str | Json | bytes] = ()
    delay: float = 0
    finish: str | None = "stop"
    status: int = 200
    body: str | None = None
    cut: bool = False
    hold: threading.Event | None = None
    hold_after: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)


def delta_event(finish: str | None = None, **delta: object) -> Json:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def error_reply(status: int, message: str = "It went wrong.", **details: object) -> Reply:
    return Reply(status=status, body=json.dumps({"error": {"message": message, **details}}))


class ScriptedModel:
    def __init__(self) -> None:
        self._lock = threading.Condition()
        self._connections: set[socket.socket] = set()
        self.reset()

    def start(self) -> Self:
        self._server = _Server(self)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._drop_connections()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    def new_url(self) -> str:
        """The same model, at an address of which no client has learnt anything yet."""
        return self.url.replace("/v1", f"/{secrets.token_hex(4)}/v1")

    def reset(self) -> None:
        """Also ends open streams, so that one test's leftovers are not counted in the next."""
        self._drop_connections()
        self._replies: deque[Reply] = deque()
        self.default: Reply | Callable[[Json], Reply] = Reply(["Hello", " there."])
        self.models: list[Json] | Reply = [{"id": MODEL_NAME}]
        self.query = ""  # that every address must have
        self.model_listings = 0
        self.requests: list[Json] = []
        self.request_headers: list[dict[str, str]] = []
        self.disconnects = 0
        # Requests to rewrite a follow-up are kept apart, so that they use up no scripted answer.
        self.rewrite: Reply | None = None  # by default, the question as it is
        self.rewrites: list[Json] = []
        # So are those about memory. By default it misses their form, and the rules stand in.
        self.reader: Reply | Callable[[Json], Reply] = Reply(["I see."])
        self.readings: list[Json] = []
        self.picker: Reply | Callable[[Json], Reply] = Reply(["I see."])
        self.picks: list[Json] = []

    def script(self, *replies: Reply) -> None:
        self._replies.extend(replies)

    def wait_for(self, *, requests: int = 0, disconnects: int = 0) -> None:
        def has_happened() -> bool:
            return len(self.requests) >= requests and self.disconnects >= disconnects

        with self._lock:
            assert self._lock.wait_for(has_happened, 30), (len(self.requests), self.disconnects)

    def _reply_to(self, request: Json, headers: dict[str, str]) -> Reply:
        _, is_rewrite, question = str(request["messages"][-1]["content"]).rpartition(_TO_REWRITE)
        apart = (_TO_READ, self.readings, self.reader), (_TO_PICK, self.picks, self.picker)
        for opening, seen, reply in apart:
            if str(request["messages"][0]["content"]).startswith(opening):
                seen.append(request)
                self.request_headers.append(headers)
                return reply if isinstance(reply, Reply) else reply(request)
        with self._lock:
            if is_rewrite:
                self.rewrites.append(request)
                return self.rewrite or Reply([question.partition("\n")[0]])
            self._lock.notify_all()
            self.requests.append(request)
            self.request_headers.append(headers)
            if self._replies:
                return self._replies.popleft()
        return self.default if isinstance(self.default, Reply) else self.default(request)

    def _drop_connections(self) -> None:
        with self._lock:
            for connection in self._connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._connections.clear()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    # Chunked HTTP/1.1 lets the client tell a cut connection from a finished one.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        model = self.server.model
        with model._lock:
            model._connections.add(self.connection)
        try:
            self.handle_one_request()
        except OSError:
            with model._lock:
                model.disconnects += self.connection in model._connections
                model._lock.notify_all()
        finally:
            with model._lock:
                model._connections.discard(self.connection)

    def do_GET(self) -> None:
        model = self.server.model
        if not self._is_for("/v1/models"):
            self._send_body(error_reply(404))
            return
        model.model_listings += 1
        if isinstance(model.models, Reply):
            self._send_body(model.models)
        else:
            self._send_body(Reply(body=json.dumps({"object": "list", "data": model.models})))

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        if not self._is_for("/v1/chat/completions"):
            self._send_body(error_reply(404))
            return
        request = json.loads(body)
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.model._reply_to(request, headers)
        if reply.body is not None or reply.status != 200:
            self._send_body(reply)
        else:
            self._send_stream(reply, with_usage="stream_options" in request)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _is_for(self, route: str) -> bool:
        path, _, query = self.path.partition("?")
        return path.endswith(route) and query == self.server.model.query

    def _send_body(self, reply: Reply) -> None:
        self._hold(reply)
        body = (reply.body or "").encode()
        content_type = "text/html" if body.startswith(b"<") else "application/json"
        self._send_head(reply, {"Content-Type": content_type, "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _send_stream(self, reply: Reply, *, with_usage: bool) -> None:
        head = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
        self._send_head(reply, head)
        if reply.hold_after == 0:
            self._hold(reply)
        for number, chunk in enumerate(reply.chunks, start=1):
            if number > 1:
                self._pause(reply.delay)
            self._send_event(delta_event(content=chunk) if isinstance(chunk, str) else chunk)
            if number == reply.hold_after:
                self._hold(reply)
        if reply.cut:
            return
        if reply.finish is not None:
            self._send_event(delta_event(reply.finish))
            if with_usage:
                self._send_event({"choices": [], "usage": USAGE})
            self._send_event(b"data: [DONE]\n\n")
        # A client that leaves after the last event has not left early.
        with suppress(OSError):
            self.wfile.write(b"0\r\n\r\n")

    def _send_head(self, reply: Reply, headers: dict[str, str]) -> None:
        self.send_response(reply.status)
        for name, value in {"Connection": "close", **headers, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_event(self, event: Json | bytes) -> None:
        data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _hold(self, reply: Reply) -> None:
        while reply.hold is not None and not reply.hold.is_set():
            self._pause(_POLL_SECONDS)

    def _pause(self, seconds: float) -> None:
        # The request has been read in full, so the socket turns readable only when it closes.
        with selectors.PollSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(seconds):
                raise ConnectionResetError
