"""Makes a request that came through a proxy look as the client sent it."""

from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port

Application = Callable[[Any, Any, Any], Awaitable[None]]

# They are asked for by address or service name, and no answer of theirs depends on the host.
_PROBES = ("/healthz", "/healthz/deep", "/metrics")


def behind_proxy(application: Application) -> Application:
    public = urlsplit(settings.PUBLIC_URL)

    async def restored(scope: Any, receive: Any, send: Any) -> None:
        scope = {**scope, "root_path": settings.PATH_PREFIX, "path": with_prefix(scope["path"])}
        if settings.TRUSTED_PROXIES and scope.get("client"):
            address = client_address(scope["client"][0], _header(scope, b"x-forwarded-for"))
            scope["client"] = (address, 0)
        if scope["path"].removeprefix(settings.PATH_PREFIX) in _PROBES:
            others = [each for each in scope["headers"] if each[0] != b"host"]
            scope["headers"] = [*others, (b"host", b"localhost")]
        # By name, not by a header: a health check or a script on the same machine is plain HTTP.
        is_public = split_domain_port(_header(scope, b"host"))[0] == public.hostname
        if public.scheme == "https" and is_public:
            scope["scheme"] = "https" if scope["type"] == "http" else "wss"
        await application(scope, receive, send)

    return restored


def with_prefix(path: str) -> str:
    """Some proxies cut the prefix off, and a health check does not know it."""
    prefix: str = settings.PATH_PREFIX
    return path if f"{path}/".startswith(f"{prefix}/") else prefix + path


def client_address(peer: str, forwarded_for: str) -> str:
    """Each proxy appends whom it heard from, so the list is believed from its end backwards."""
    hops = forwarded_for.split(",")
    address = _address(peer)
    while hops and address and any(address in network for network in settings.TRUSTED_PROXIES):
        earlier = _address(hops.pop().strip())
        if earlier is None:
            break
        address = earlier
    return str(address or peer)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    if text.startswith("[") or text.count(":") == 1:  # some proxies add the port
        text = split_domain_port(text)[0].strip("[]")
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped if isinstance(address, IPv6Address) else None) or address


def _header(scope: Any, wanted: bytes) -> str:
    return ",".join(value.decode("latin-1") for name, value in scope["headers"] if name == wanted)
