"""As much of S3 as a storage backend needs for small files, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Bucket(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects = {}
        self.refused_methods = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def settings(self):
        options = {
            "bucket_name": "uploads",
            "endpoint_url": f"http://127.0.0.1:{self.server_port}",
            "region_name": "test",
            "access_key": "test",
            "secret_key": "test",
        }
        return {
            "RAGCHAT_STORAGE": "storages.backends.s3.S3Storage",
            "RAGCHAT_STORAGE_OPTIONS": json.dumps(options),
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        objects, status, body = self.server.objects, 200, b""
        if self.command in self.server.refused_methods:
            status = 403
        elif self.command == "PUT":
            objects[self.path] = sent
        elif self.command == "DELETE":
            objects.pop(self.path, None)
            status = 204
        elif self.path.startswith("/uploads?"):
            keys = [path.removeprefix("/uploads/") for path in objects]
            listing = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys)
            body = f"<ListBucketResult>{listing}</ListBucketResult>".encode()
        elif self.path in objects:
            body = objects[self.path]
        else:
            status = 404
        self.send_response(status)
        self.send_header("ETag", '"any"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_DELETE = respond

    def log_message(self, *details):
        pass
