from django.core.management.base import BaseCommand

from conversations.operations.checks import TAG


class CheckedCommand(BaseCommand):
    """Runs only the checks on the settings. Django's own would load every view."""

    requires_system_checks = [TAG]
