import os
from typing import Any

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path, re_path

from ragchat.base.uploads import SpoolingHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragchat.settings")
django.setup(set_prefix=False)
http = SpoolingHandler()

from conversations.doors.socket.consumer import ConversationSocket  # noqa: E402 (needs Django set up)
from ragchat.server.proxies import behind_proxy  # noqa: E402


async def refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


sockets: list[Any] = [
    path("ws/conversations/<uuid:conversation_id>/", ConversationSocket.as_asgi()),  # type: ignore[arg-type]
    re_path("", refuse_socket),  # type: ignore[arg-type]
]
application = behind_proxy(ProtocolTypeRouter({"http": http, "websocket": URLRouter(sockets)}))
