"""An OpenAI-compatible embedding server on loopback. Texts that share words get close vectors."""

import json
import re
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


def vector_of(model, text):
    """A model is named for its width, as in "first-1536". No two models agree."""
    vector = np.zeros(int(model.rpartition("-")[2]))
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(f"{word} {model}".encode()) % len(vector)] += 3
    return vector


class ScriptedEmbedder(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.query = ""
        self.requests, self.request_headers = [], []
        self.script = lambda request: None  # may wait, or return a status and a body

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.request_headers.append(dict(self.headers))
        assert self.path == f"/v1/embeddings{self.server.query}"
        status, body = self.server.script(request) or (200, _answer(request))
        with suppress(OSError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *details):
        pass


def _answer(request):
    vectors = [vector_of(request["model"], text).tolist() for text in request["input"]]
    return {"data": [{"index": i, "embedding": each} for i, each in enumerate(vectors)][::-1]}
