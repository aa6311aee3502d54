"""Asks the OpenID Connect provider who someone is: the code flow, with PKCE and a nonce."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from django.conf import settings

from ragchat.accounts.claims import lacks_mapped_claim
from ragchat.accounts.identities import Person
from ragchat.base.errors import Refusal, Unavailable
from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)

_SUBJECT_LENGTH = 255  # the protocol's limit


class _Provider(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    """Authlib's own Django client is the same, but needs `requests`."""

    client_cls = OAuth2Client


def begin(callback: str) -> dict[str, str]:
    """The `url` to send the browser to, and the `state` and secrets that `finish` needs."""
    with _provider() as provider:
        return provider.create_authorization_url(callback)


def finish(callback: str, code: str, begun: Mapping[str, str]) -> Person:
    with _provider() as provider:
        token = _redeem(provider, callback, code, begun["code_verifier"])
        claims: Mapping[str, Any] = provider.parse_id_token(token, begun["nonce"]) or {}
        subject = claims.get("sub")
        if not (isinstance(subject, str) and subject.isprintable()):
            raise Refusal("The sign-in provider did not say who you are. Tell an admin.")
        if not 0 < len(subject) <= _SUBJECT_LENGTH:
            raise Refusal("The sign-in provider's id for you is empty or too long. Tell an admin.")
        more = _userinfo(provider, token, claims)
        name, mail = _name_in(claims) or _name_in(more), more if more.get("email") else claims
        verified = mail.get("email_verified") in (True, "true")  # some providers send it as text
        email = str(mail.get("email") or "")
        return Person(settings.OIDC_ISSUER, subject, name, email, verified, {**more, **claims})


def _userinfo(
    provider: _Provider, token: Mapping[str, Any], claims: Mapping[str, Any]
) -> Mapping[str, Any]:
    """Asked for only if the ID token leaves something out."""
    decides_access = lacks_mapped_claim(claims)
    says_all = _name_in(claims) and "email_verified" in claims and not decides_access
    if says_all or "userinfo_endpoint" not in provider.server_metadata:
        return {}
    try:
        return dict(provider.userinfo(token={**token, "userinfo": claims}))
    except (httpx2.HTTPError, AuthlibBaseError, ValueError):
        if decides_access:  # a fault must neither keep their groups nor take them away
            raise
        return {}


def _redeem(provider: _Provider, callback: str, code: str, verifier: str) -> dict[str, Any]:
    """A provider lists the ways in which it takes a secret, but not the one set for this client."""
    fetch = partial(provider.fetch_access_token, callback, code=code, code_verifier=verifier)
    if not settings.OIDC_CLIENT_SECRET:
        return fetch()
    methods = provider.server_metadata.get("token_endpoint_auth_methods_supported")
    if not methods or "client_secret_basic" in methods:
        try:
            return fetch()
        except AuthlibBaseError as error:
            if error.error not in ("invalid_client", "unauthorized_client"):
                raise
    provider.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return fetch()


def _name_in(claims: Mapping[str, Any]) -> str:
    return str(claims.get("preferred_username") or claims.get("email") or claims.get("name") or "")


@contextmanager
def _provider() -> Iterator[_Provider]:
    """Nothing is cached, so a provider's new keys work at once."""
    release_connection()
    issuer = settings.OIDC_ISSUER
    provider = _Provider(
        FrameworkIntegration("oidc"),
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(["openid profile email", *settings.OIDC_SCOPES]),
            "code_challenge_method": "S256",
            "timeout": 10,
        },
    )
    try:
        if (named := provider.load_server_metadata()["issuer"]) != issuer:
            raise Refusal(f"The provider calls itself {named}. RAGCHAT_OIDC_ISSUER must match it.")
        yield provider
    except httpx2.TransportError as error:
        logger.warning("The sign-in provider cannot be reached: %s", error)
        raise Unavailable("The sign-in provider cannot be reached. Try again shortly.") from None
    except AuthlibBaseError as error:
        if error.error == "mismatching_issuer" and "{tenantid}" in str(error.description):
            raise Refusal(
                "RAGCHAT_OIDC_ISSUER is an address for all tenants. An admin should put your own "
                "tenant's id in it, in place of common or organizations."
            ) from None
        cause = f"{error.error}: {error.description or ''}"[:300].rstrip(":. ")
        raise Refusal(
            f"Single sign-on failed ({cause}). If it does again, tell an admin."
        ) from None
    except (httpx2.HTTPError, ValueError, RuntimeError, AttributeError, KeyError):
        logger.exception("The sign-in provider's reply could not be read.")
        raise Unavailable(
            "The sign-in provider's reply could not be read. If this lasts, an admin should "
            "check RAGCHAT_OIDC_ISSUER."
        ) from None
