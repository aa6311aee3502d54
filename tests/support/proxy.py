"""A reverse proxy on loopback that ends TLS, and passes on one prefix and nothing else."""

import selectors
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, prefix, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.prefix = prefix
        self.origin = f"https://localhost:{self.server_address[1]}"
        self.url = self.origin + prefix
        self.tls = _self_signed(folder / "proxy.pem")
        self.upstream_port = None
        self.cuts_prefix = False
        self.strays = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), self.server.tls.wrap_socket(self.request, True) as client:
            received = b""
            while b"\r\n\r\n" not in received:
                if not (more := client.recv(65536)):
                    return
                received += more
            head, _, body = received.partition(b"\r\n\r\n")
            if forwarded := self._forwarded(head.decode("latin-1")):
                with socket.create_connection(("127.0.0.1", self.server.upstream_port)) as server:
                    server.sendall(forwarded.encode("latin-1") + body)
                    _pipe(client, server)
            else:
                client.sendall(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n")

    def _forwarded(self, head):
        request, *headers = head.split("\r\n")
        method, path, version = request.split(" ")
        if not path.startswith(self.server.prefix):
            self.server.strays.append(path)
            return None
        if self.server.cuts_prefix:
            path = path.removeprefix(self.server.prefix)
        if "upgrade: websocket" not in head.lower():  # one request a connection
            headers = [line for line in headers if not line.lower().startswith("connection:")]
            headers.append("Connection: close")
        headers.append(f"X-Forwarded-For: {self.client_address[0]}")
        return "\r\n".join([f"{method} {path} {version}", *headers, "", ""])


def _pipe(client, server):
    client.setblocking(False)
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, server)
        selector.register(server, selectors.EVENT_READ, client)
        while True:
            for ready, _ in selector.select():
                client.setblocking(ready.fileobj is server)
                with suppress(ssl.SSLWantReadError):
                    if not (data := ready.fileobj.recv(65536)):
                        return
                    ready.data.sendall(data)


def _self_signed(file):
    key, name = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=localhost"),
    )
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    file.write_bytes(
        certificate.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context
