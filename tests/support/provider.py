"""An OpenID Connect provider on loopback. It signs in whoever `claims` describes, unasked."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT_ID, CLIENT_SECRET = "ragchat", "the-clients-secret"


def new_key():
    return ECKey.generate_key("P-256", auto_kid=True)


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}/"
        self.settings = {
            "RAGCHAT_OIDC_ISSUER": self.issuer,
            "RAGCHAT_OIDC_CLIENT_ID": CLIENT_ID,
            "RAGCHAT_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "RAGCHAT_OIDC_NAME": "Example ID",
        }
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.claims = {"sub": secrets.token_hex(8), "preferred_username": secrets.token_hex(4)}
        self.key = self.published_key = new_key()
        self.secret = CLIENT_SECRET
        self.metadata, self.userinfo, self.grants = {}, {}, {}
        self.refusal = self.fault = None
        self.wants_secret_in_form, self.userinfo_status = False, 200

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if provider.fault == "hang up":
            return
        if provider.fault:
            self._send(200, provider.fault)
        elif address.path == "/.well-known/openid-configuration":
            names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            metadata = {name: provider.issuer + name for name in names} | {
                "issuer": provider.issuer,
                "id_token_signing_alg_values_supported": ["ES256"],
            }
            self._send(200, json.dumps(metadata | provider.metadata))
        elif address.path == "/jwks_uri":
            self._send(200, json.dumps({"keys": [provider.published_key.as_dict()]}))
        elif address.path == "/userinfo_endpoint":
            said = {"sub": provider.claims["sub"], **provider.userinfo}
            self._send(provider.userinfo_status, json.dumps(said))
        elif address.path == "/authorization_endpoint":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex(8)
            provider.grants[code] = asked
            outcome = {"error": provider.refusal} if provider.refusal else {"code": code}
            query = urlencode({"state": asked["state"], **outcome})
            self._send(302, "", Location=f"{asked['redirect_uri']}?{query}")
        else:
            self._send(404, "")

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if not self._is_the_client(form):
            return self._send(401, '{"error": "invalid_client"}')
        asked = provider.grants.pop(form.get("code"), {})
        challenge = base64.urlsafe_b64encode(
            hashlib.sha256(form["code_verifier"].encode()).digest()
        )
        proof = (challenge.decode().rstrip("="), form["redirect_uri"])
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return self._send(400, '{"error": "invalid_grant"}')
        now = int(time.time())
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 60}
        claims |= {"nonce": asked["nonce"]} | provider.claims
        header = {"alg": "ES256", "kid": provider.published_key.kid}
        token = {"id_token": jwt.encode(header, claims, provider.key), "access_token": "opaque"}
        return self._send(200, json.dumps(token | {"token_type": "Bearer"}))

    def _is_the_client(self, form):
        if self.server.wants_secret_in_form:
            return form.get("client_secret") == self.server.secret
        basic = base64.b64encode(f"{CLIENT_ID}:{self.server.secret}".encode()).decode()
        return self.headers.get("Authorization") == f"Basic {basic}"

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *details):
        pass
