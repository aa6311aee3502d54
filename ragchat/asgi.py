import os
from typing import Any

import django
from channels.db import database_sync_to_async
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path, re_path

from ragchat.base.uploads import SpoolingHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragchat.settings")
django.setup(set_prefix=False)
http = SpoolingHandler()

from conversations.doors.socket.consumer import ConversationSocket  # noqa: E402 (needs Django set up)
from conversations.operations.live import follow_admin  # noqa: E402
from ragchat import startup  # noqa: E402
from ragchat.server.proxies import behind_proxy  # noqa: E402


async def refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


sockets: list[Any] = [
    path("ws/conversations/<uuid:conversation_id>/", ConversationSocket.as_asgi()),  # type: ignore[arg-type]
    re_path("", refuse_socket),  # type: ignore[arg-type]
]
routed = behind_proxy(ProtocolTypeRouter({"http": http, "websocket": URLRouter(sockets)}))


async def application(scope: Any, receive: Any, send: Any) -> None:
    if not startup.is_open:  # under another server than `ragchat serve`
        await database_sync_to_async(startup.open_store)()
        await database_sync_to_async(follow_admin)()
    await routed(scope, receive, send)
