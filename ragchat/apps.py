from importlib import import_module

from django.apps import AppConfig


class RagchatConfig(AppConfig):
    name = "ragchat"

    def ready(self) -> None:
        import_module("ragchat.celery")
        import_module("ragchat.backup.guards")
