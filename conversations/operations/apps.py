from importlib import import_module

from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "conversations.operations"

    def ready(self) -> None:
        import_module("conversations.operations.checks")
