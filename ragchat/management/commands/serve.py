from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import connection
from django.urls import reverse

from knowledge.ingestion.uploads import reembed_stale_documents
from ragchat import startup
from ragchat.accounts.invitations import invite_first_admin
from ragchat.asgi import application
from ragchat.inference.configured import chat_model
from ragchat.server import serving

_EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Check, migrate and serve. The embedded profile also runs its jobs here."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", default=8000, type=int)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listener = serving.claim_port(host, port)
        startup.open_store()
        startup.load_answering()
        reembed_stale_documents()
        name = f"[{host}]" if ":" in host else host
        if host not in _EVERY_ADDRESS:
            settings.ALLOWED_HOSTS.append(name)
        elif not settings.NAMED_HOSTS:
            settings.ALLOWED_HOSTS.append("*")
        name = "localhost" if host in _EVERY_ADDRESS else name
        greeting = _greeting(settings.PUBLIC_ORIGIN or f"http://{name}:{listener.getsockname()[1]}")
        connection.close()
        if settings.EMBEDDED:
            serving.run_jobs_in_background()
        serving.run_web(application, listener, lambda: print(greeting, flush=True))
        serving.end_process()


def _greeting(origin: str) -> str:
    lines = [f"ragchat is at {origin}{settings.PATH_PREFIX}/"]
    if chat_model() is None:
        lines.append(
            "No chat model is connected, so answers are quoted from the documents. "
            "Connect one in the admin, or set OPENAI_API_KEY or OPENAI_BASE_URL."
        )
    if secret := invite_first_admin():
        link = origin + reverse("join", args=[secret])
        lines.append(f"\nCreate the first admin with this one-time link:\n\n    {link}\n")
    return "\n".join(lines)
