"""An admin's record of an MCP server: its token, and the tools that it offers."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from conversations.assistants.models import Assistant, Tool, ToolServer
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.keys import master_key, unwrap, wrap
from ragchat.inference.tool_calls import ToolSpec

_PURPOSE = "tool server tokens"


def token_of(server: ToolServer) -> str:
    wrapped = bytes(server.wrapped_token)
    return unwrap(master_key(), _PURPOSE, wrapped).decode() if wrapped else ""


def wrapped(token: str, master: str = "") -> bytes:
    return wrap(master or master_key(), _PURPOSE, token.encode()) if token else b""


def rewrap_tool_tokens(new_master: str) -> None:
    for server in ToolServer.objects.all():
        server.wrapped_token = wrapped(token_of(server), new_master)
        server.save(update_fields=["wrapped_token"])


@transaction.atomic
def store_tools(server: ToolServer, offered: Sequence[ToolSpec], has_moved: bool) -> list[Tool]:
    """A tool that has changed is no longer the one that was marked safe.

    Returns those that are missing but kept: an assistant has them, and they may be back soon.
    """
    missing = server.tools.exclude(name__in=[spec.name for spec in offered])
    missing.exclude(pk__in=Assistant.tools.through.objects.values("tool")).delete()
    if has_moved:
        missing.update(safe=False)
    for spec in offered:
        tool, _ = Tool.objects.get_or_create(server=server, name=spec.name)
        if has_moved or (tool.description, tool.parameters) != (spec.description, spec.parameters):
            tool.description, tool.parameters, tool.safe = spec.description, spec.parameters, False
            tool.save()
    return list(missing)


def mark_tools(tools: QuerySet[Tool], safe: bool, actor: User) -> None:
    for pk in tools.values_list("pk", flat=True):
        with transaction.atomic():
            Tool.objects.filter(pk=pk).update(safe=safe)
            record("tool.marked", actor.pk, pk, safe=safe)
            note(Tool, pk)
