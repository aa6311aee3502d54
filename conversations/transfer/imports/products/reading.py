"""Tells whose conversation it is, and hands it to that product's reader."""

from collections.abc import Callable

from conversations.transfer.imports.products import chatgpt, claude, open_webui
from conversations.transfer.imports.products.chats import Broken, Chat
from conversations.transfer.imports.products.fields import Fields, id_at

PRODUCTS = "ChatGPT's, Claude's or Open WebUI's"
# By a field that only that product's conversations have.
READERS: dict[str, Callable[[Fields], Chat]] = {
    "mapping": chatgpt.read,
    "chat_messages": claude.read,
    "chat": open_webui.read,
    "history": open_webui.read,
}


def is_chat(value: object) -> bool:
    return isinstance(value, dict) and not READERS.keys().isdisjoint(value)


def read_chat(value: object) -> Chat:
    for name, read in READERS.items():
        if isinstance(value, dict) and name in value:
            return read(value)
    raise Broken(f"it is not a conversation of {PRODUCTS}")


def account_of(value: object) -> str:
    """Empty if it does not say. Open WebUI files a shared copy under a made-up account."""
    account = id_at(value, "user_id") or id_at(value, "account", "uuid")
    return "" if account.startswith("shared-") else account
