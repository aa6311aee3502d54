"""As much of S3 as a storage backend needs for small files, on loopback."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs


class Bucket(ThreadingHTTPServer):
    def __init__(self, is_versioned=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects = {}
        self.is_versioned = is_versioned
        self.versions = {}  # by path and id, oldest first; a delete marker is None
        self.refused_methods = set()
        self.refused_parameters = set()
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
        path, _, query = self.path.partition("?")
        given = {name: value for name, [value] in parse_qs(query, keep_blank_values=True).items()}
        versions, headers = self.server.versions, {}
        if self.command in self.server.refused_methods or self.server.refused_parameters & {*given}:
            status = 403
        elif any(name.lower().startswith("x-amz-checksum") for name in self.headers):
            status = 501  # as stores other than Amazon's do
        elif "versions" in given:
            body = _listing_of(versions, given.get("prefix", ""))
        elif "versionId" in given:
            del versions[path, given["versionId"]]
            status = 204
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
        if (
            self.server.is_versioned
            and self.command in ("PUT", "DELETE")
            and status < 300
            and not query
        ):
            headers["x-amz-version-id"] = version = uuid.uuid4().hex
            versions[path, version] = objects.get(path)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("ETag", '"any"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_DELETE = respond

    def log_message(self, *details):
        pass


def _listing_of(versions, prefix):
    entries = []
    for (path, version), content in versions.items():
        key, tag = path.removeprefix("/uploads/"), "DeleteMarker" if content is None else "Version"
        if key.startswith(prefix):
            entries.append(f"<{tag}><Key>{key}</Key><VersionId>{version}</VersionId></{tag}>")
    return f"<ListVersionsResult>{''.join(entries)}</ListVersionsResult>".encode()
