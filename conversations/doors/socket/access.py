"""Who a socket belongs to. It is asked again for every frame, since people sign out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.http import parse_cookie

from conversations.history.conversations import find_conversation
from ragchat.accounts.authentication import bearer_token
from ragchat.accounts.models import User
from ragchat.accounts.origins import is_own_origin
from ragchat.accounts.sessions import user_of_session
from ragchat.accounts.tokens import user_of_token
from ragchat.base.errors import Refusal, SignedOut


@dataclass(frozen=True)
class Credentials:
    token: str | None = field(repr=False)
    session_key: str | None = field(repr=False)

    @classmethod
    def of(cls, scope: Mapping[str, Any]) -> Self:
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        token = bearer_token(headers.get("authorization", ""))
        # Any site can make a browser send its cookie here, but none can make it send a token.
        if (token is None or "origin" in headers) and not is_own_origin(headers):
            raise Refusal("The socket must be opened from this site, or with a token.")
        cookies = parse_cookie(headers.get("cookie", ""))
        return cls(token, cookies.get(settings.SESSION_COOKIE_NAME))

    def user_in(self, conversation_id: UUID) -> User:
        if self.token is not None:
            user = user_of_token(self.token)
        else:
            user = user_of_session(self.session_key)
        if user is None:
            raise SignedOut("You are signed out. Sign in again.")
        find_conversation(user, conversation_id)
        return user
