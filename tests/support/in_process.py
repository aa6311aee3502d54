"""The ASGI application, called directly. Its event loop has a thread, so no test is async."""

import asyncio
import os
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from asgiref.testing import ApplicationCommunicator
from django.conf import settings
from websockets import Headers, Response
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.frames import Close

from tests.support import jobs

_PATIENCE_SECONDS = 60


class App:
    """Stands where a server would, with its own values for some of Django's settings.

    A process has one set of settings, so those of the App that was last spoken to are in force.
    """

    url = "http://testserver"
    _displaced = {}

    def __init__(self, **own_settings):
        self.settings = own_settings
        self.transport = _Transport(self)

    @property
    def output(self):
        return log_file().read_text()

    def take_over(self):
        with _taking_over:
            usual = {name: getattr(settings, name) for name in self.settings} | App._displaced
            App._displaced = {name: usual[name] for name in self.settings}
            for name, value in (usual | self.settings).items():
                setattr(settings, name, value)

    def run_jobs(self):
        self.take_over()
        jobs.drain()

    def application(self):
        from ragchat.asgi import application

        return application

    @contextmanager
    def connect(self, path, headers):
        named = httpx2.Headers({"Host": urlsplit(self.url).netloc} | headers)
        socket = _Socket(self, _scope("websocket", httpx2.URL(self.url + path), named))
        try:
            socket.open()
            yield socket
        finally:
            socket.close()


_taking_over = threading.Lock()


def log_file():
    return Path(os.environ["TEST_SCRATCH"]) / "in-process.log"


def run(coroutine):
    """On the application's own event loop."""
    return asyncio.run_coroutine_threadsafe(coroutine, _loop()).result(_PATIENCE_SECONDS)


def finish_answers():
    """Waits for all that the application still has under way. No socket may be open."""

    async def finish():
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(tasks)

    run(finish())


def shut_down():
    """Ends whatever a test left running, and puts the usual settings back."""

    async def cancel_all():
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=1)

    run(cancel_all())
    App().take_over()


@cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="application", daemon=True).start()
    return loop


def _scope(kind, url, headers, **more):
    return {
        "type": kind,
        "scheme": url.scheme if kind == "http" else url.scheme.replace("http", "ws"),
        "path": url.path,
        "raw_path": url.raw_path.partition(b"?")[0],
        "query_string": url.query,
        "headers": [(name.lower(), value) for name, value in headers.raw],
        "client": ("127.0.0.1", 50000),
        "server": (url.host, url.port or 80),
        **more,
    }


class _Connection:
    """Channels' communicators are this one, but stop connections going back to the pool."""

    def __init__(self, app, scope):
        self._app = app
        self._communicator = ApplicationCommunicator(app.application(), scope)

    def _send(self, **message):
        self._app.take_over()
        run(self._communicator.send_input(message))

    def _receive(self):
        async def next_message():
            messages, ended = self._communicator.output_queue, self._communicator.future
            arrival = asyncio.ensure_future(messages.get())
            await asyncio.wait([arrival, ended], return_when=asyncio.FIRST_COMPLETED)
            if not arrival.done() and messages.empty():
                arrival.cancel()
                ended.result()
                raise ConnectionError("The application ended without another word.")
            return await arrival

        return run(next_message())

    def _end(self, **last_message):
        async def end():
            if last_message and not self._communicator.future.done():
                await self._communicator.send_input(last_message)
            await self._communicator.wait(_PATIENCE_SECONDS)

        run(end())


class _Exchange(_Connection, httpx2.SyncByteStream):
    """One request. The body comes as it is written, and closing early is a client that leaves."""

    _is_whole = False

    def respond(self, body):
        self._send(type="http.request", body=body)
        head = self._receive()
        return httpx2.Response(head["status"], headers=head["headers"], stream=self)

    def __iter__(self):
        while not self._is_whole:
            message = self._receive()
            self._is_whole = not message.get("more_body")
            yield message.get("body", b"")

    def close(self):
        if self._is_whole:
            self._end()
        else:
            self._end(type="http.disconnect")


class _Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    def __init__(self, app):
        self._app = app

    def handle_request(self, request):
        scope = _scope("http", request.url, request.headers, method=request.method)
        return _Exchange(self._app, scope).respond(request.read())

    async def handle_async_request(self, request):
        def whole():
            response = self.handle_request(request)
            return httpx2.Response(
                response.status_code, headers=response.headers, content=response.read()
            )

        await request.aread()
        return await asyncio.to_thread(whole)


class _Socket(_Connection):
    """Has the methods and the errors of a connection made by the websockets library."""

    _closure = None

    def open(self):
        self._send(type="websocket.connect")
        if self._receive()["type"] != "websocket.accept":
            raise InvalidStatus(Response(403, "Forbidden", Headers()))

    def send(self, data):
        self._send(type="websocket.receive", **{"text" if isinstance(data, str) else "bytes": data})

    def recv(self, timeout=None):
        if not self._closure:
            message = self._receive()
            if message["type"] == "websocket.send":
                return message["text"]
            self._closure = Close(message.get("code", 1000), "")
        raise ConnectionClosedError(self._closure, None)

    def close(self):
        self._end(type="websocket.disconnect", code=1000)
