"""One folder of files, offered as each kind of source, on loopback."""

import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from socket import socket

from tests.support.services import free_port, wait_until

WEBDAV_PASSWORD = "correct-horse-of-the-share"
FILES = {
    "prices.txt": "A crate of apples costs 14 euros.",
    "hr/leave.txt": "Parental leave lasts 12 weeks.",
    "hr/travel.txt": "Train tickets are refunded within a month.",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).write_text(text)
    return folder


class _Pages(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path not in self.server.answers:
            return super().do_GET()
        status, *location = self.server.answers[self.path]
        self.send_response(status)
        for address in location:
            self.send_header("Location", address)
        return self.end_headers()

    def list_directory(self, path):
        """It links to what is there, and is no document itself."""
        page = super().list_directory(path)
        listing = page.getvalue()
        page.write(
            listing.replace(b'<meta charset="utf-8">', b"<meta name=robots content=noindex>")
        )
        page.seek(0)
        return page

    def send_header(self, keyword, value):
        if keyword != "Content-Length":
            super().send_header(keyword, value)

    def log_message(self, *_):
        pass


@contextmanager
def website(folder, host="127.0.0.1"):
    """`answers` maps a path to a status and perhaps a location, and `asked` lists the requests."""
    with ThreadingHTTPServer((host, 0), partial(_Pages, directory=folder)) as server:
        server.asked, server.answers, server.url = [], {}, f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def webdav(rclone, folder):
    """Gives the remote's section of rclone.conf."""
    port = free_port()
    options = [f"--addr=127.0.0.1:{port}", "--user=reader", f"--pass={WEBDAV_PASSWORD}"]
    command = [rclone, "serve", "webdav", folder, *options, "--dir-cache-time=0", "--config="]
    hidden = subprocess.check_output([rclone, "obscure", WEBDAV_PASSWORD], text=True)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: _listens(port), what="rclone")
            url = f"http://127.0.0.1:{port}"
            yield f"[share]\ntype = webdav\nurl = {url}\nuser = reader\npass = {hidden}"
        finally:
            process.terminate()


def _listens(port):
    with socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
