"""nginx on loopback, set up as the manual says. It ends TLS, and passes on one prefix only."""

import os
import re
import socket
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.services import free_port, wait_until

MANUAL = Path(__file__).parents[2] / "docs/deployment.md"
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Proxy:
    def __init__(self, program, prefix, folder):
        self.prefix, self._port, self._folder = prefix, free_port(), folder
        self.origin = f"https://localhost:{self._port}"
        self.url = self.origin + prefix
        self._command = [program, "-e", "stderr", "-c", folder / "nginx.conf"]
        self._process, self._strays = None, folder / "strays.log"
        _self_signed(folder / "proxy.pem")

    def lead_to(self, server, cuts_prefix=False):
        self.__exit__()
        location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        location = location.replace("location /", f"location {self.prefix}/")
        location = location.replace(":8000", f":{server.port}{'/' * cuts_prefix}")
        user = "user root root;" * (os.geteuid() == 0)  # its usual group may not exist
        temporary = " ".join(f"{name}_temp_path {self._folder};" for name in _TEMPORARY)
        (self._folder / "nginx.conf").write_text(f"""
            {user} daemon off; master_process off; pid {self._folder}/pid; events {{}}
            http {{ {temporary} access_log {self._strays}; server {{
                listen 127.0.0.1:{self._port} ssl;
                ssl_certificate proxy.pem; ssl_certificate_key proxy.pem;
                {location}
                location / {{ return 404; }}
            }} }}""")
        self._strays.write_text("")
        self._process = subprocess.Popen(self._command)
        wait_until(self._listens, what="nginx")
        return self

    @property
    def strays(self):
        return re.findall(r'"[A-Z]+ (\S+)', self._strays.read_text())

    def _listens(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self._process:
            self._process.terminate()
            self._process.wait()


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
