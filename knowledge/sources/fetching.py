"""One request to a website, which reaches no private address unless the operator allows it."""

import socket
import time
from ipaddress import IPv4Address, ip_address, ip_network
from typing import IO

import httpx2
from django.conf import settings

from knowledge.parsers import MAX_FILE_BYTES
from knowledge.sources.listing import Unreachable

AGENT = "ragchat"
_SILENCE_SECONDS, _DEADLINE_SECONDS = 20, 300
_STANDING_FOR_IPV4 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]


def new_client() -> httpx2.Client:
    """With no proxy from the environment, which would look the name up again by itself."""
    return httpx2.Client(timeout=_SILENCE_SECONDS, trust_env=False, headers={"User-Agent": AGENT})


def fetch(client: httpx2.Client, url: httpx2.URL, into: IO[bytes]) -> httpx2.Response:
    """It follows no redirect. It connects to the very address that was checked."""
    host, deadline = url.raw_host.decode(), time.monotonic() + _DEADLINE_SECONDS
    named = {"headers": {"Host": url.netloc.decode()}, "extensions": {"sni_hostname": host}}
    try:
        with client.stream("GET", url.copy_with(host=_address_of(host)), **named) as response:  # type: ignore[arg-type]
            for chunk in response.iter_bytes() if response.is_success else ():
                into.write(chunk)
                if into.tell() > MAX_FILE_BYTES:
                    break  # it is refused for its size, as any file would be
                if time.monotonic() > deadline:
                    raise Unreachable("The server took too long to send it.")
    except httpx2.HTTPError as error:
        raise Unreachable(f"The server could not be reached: {error or 'no answer'}.") from None
    return response


def may_reach(text: str) -> bool:
    address = ip_address(text)
    if any(address in network for network in _STANDING_FOR_IPV4):
        address = IPv4Address(address.packed[-4:])
    is_public = address.is_global and not address.is_multicast
    return is_public or any(address in network for network in settings.CRAWL_NETWORKS)


def _address_of(host: str) -> str:
    try:
        found = sorted(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))  # IPv4 first
    except (OSError, UnicodeError):
        raise Unreachable("The host's name could not be looked up.") from None
    if address := next(filter(may_reach, (str(each[4][0]) for each in found)), None):
        return address
    raise Unreachable("It is a private address, which RAGCHAT_CRAWL_NETWORKS does not allow.")
