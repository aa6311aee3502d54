import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragchat.settings")
http = get_asgi_application()

from conversations.socket.consumer import ConversationSocket  # noqa: E402 (needs Django set up)
from ragchat.proxies import behind_proxy  # noqa: E402


async def refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


sockets: list[Any] = [
    path("ws/conversations/<uuid:conversation_id>/", ConversationSocket.as_asgi()),  # type: ignore[arg-type]
    re_path("", refuse_socket),  # type: ignore[arg-type]
]
application = behind_proxy(ProtocolTypeRouter({"http": http, "websocket": URLRouter(sockets)}))
