"""One request to an OpenAI-compatible `/embeddings`, with its reply checked. It never retries.

Plain HTTP, since the SDK would add headers from the chat model's environment and cannot bound a
reply's total time. Servers quote inputs and keys in their errors, so their text is never kept.
"""

import json
import re
import time
from collections.abc import Sequence

import httpx2
import numpy as np

from ragchat.inference.embedder import EmbedderUnavailable
from ragchat.inference.encoder import Floats

_CONNECT_SECONDS = 3
_MAX_REPLY_BYTES = 32 * 2**20
_BILLING = re.compile(rb"insufficient_quota|billing_|credit_balance|spend_limit_exceeded")
# llama.cpp reports a text over its batch size as a server error, which would be retried in vain.
_TOO_LONG = re.compile(rb"too (large|long)|context[ _](length|size)|batch size", re.IGNORECASE)


class MaybeTooMany(EmbedderUnavailable):
    """A refusal that fewer texts at once might not meet. Servers word their limits variously."""


class EmbeddingEndpoint:
    def __init__(self, base_url: str, api_key: str, model: str) -> None:
        address, mark, query = base_url.partition("?")
        self._url, self._model = f"{address.rstrip('/')}/embeddings{mark}{query}", model
        # It follows no redirect, which would send the text to a server that nobody configured.
        self._http = httpx2.Client(headers={"Authorization": f"Bearer {api_key or 'none'}"})

    def embed(self, texts: Sequence[str], seconds: float) -> Floats:
        # Floats are the default, and Voyage refuses to be asked for them.
        request = {"model": self._model, "input": list(texts)}
        try:
            status, body = self._post(request, seconds)
        except (httpx2.TimeoutException, TimeoutError):
            raise _failure("took too long to respond", may_pass=True) from None
        except httpx2.HTTPError:
            raise _failure("could not be reached", may_pass=True) from None
        if status != 200:
            raise _refusal(status, body)
        return _unit_vectors(body, len(texts))

    def _post(self, request: object, seconds: float) -> tuple[int, bytes]:
        deadline, body = time.monotonic() + seconds, bytearray()
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        with self._http.stream("POST", self._url, json=request, timeout=timeout) as response:
            for piece in response.iter_bytes():
                body += piece
                if time.monotonic() > deadline:  # the client's own time-out is for each read
                    raise TimeoutError
                if len(body) > _MAX_REPLY_BYTES:
                    raise _failure("sent a reply that is far too large")
        return response.status_code, bytes(body)


def _failure(what: str, *, may_pass: bool = False) -> EmbedderUnavailable:
    return EmbedderUnavailable(f"The embedding server {what}.", may_pass=may_pass)


def _refusal(status: int, body: bytes) -> EmbedderUnavailable:
    if status == 402 or _BILLING.search(body):
        return _failure("reports a billing problem, or that the account is out of credit")
    if status in (401, 403):
        return _failure("did not accept the key. Check RAGCHAT_EMBEDDER_API_KEY")
    if status in (404, 405) or status < 400:
        return _failure(
            "has no such model at that address. "
            "Check RAGCHAT_EMBEDDER and RAGCHAT_EMBEDDER_BASE_URL"
        )
    if status in (408, 429, 503):
        return _failure("is too busy", may_pass=True)
    if status == 413 or _TOO_LONG.search(body):
        return MaybeTooMany("The embedding server found a text too long. It must take 512 tokens.")
    if status >= 500:
        return _failure(f"reported an error (HTTP {status})", may_pass=True)
    return MaybeTooMany(f"The embedding server rejected the request (HTTP {status}).")


def _unit_vectors(body: bytes, count: int) -> Floats:
    try:
        items = json.loads(body)["data"]
        # Some servers leave out an index of 0, or every index.
        items = sorted(items, key=lambda item: item.get("index") or 0)
        vectors = np.array([item["embedding"] for item in items], np.float64)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise _failure("sent a reply that could not be understood") from None
    if vectors.ndim != 2 or len(vectors) != count:
        raise _failure("did not send one vector for each text")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise _failure("sent a vector that is zero or not a number")
    unit: Floats = (vectors / lengths).astype(np.float32)
    return unit
