"""All that grants, and so is replayed by a restore. A table comes after those that it refers to."""

from typing import Any
from uuid import UUID, uuid5

from django.db.models import Q

from conversations.assistants.models import Assistant, ModelProvider, Tool, ToolServer
from conversations.governance.models import Hold, Retention
from conversations.governance.retention import KINDS
from conversations.memory.models import Consent, MemoryState
from conversations.models import Conversation, Project
from conversations.operations.models import ModelConnection, Transcriber
from conversations.transfer.imports.unremembered import keep_out_of_memory
from knowledge.models import Collection, Document, Feed
from ragchat.accounts.models import User
from ragchat.audit.access import GUARDS, Guard, Notes, State
from ragchat.audit.models import AuditHead
from ragchat.backup.account_guards import ACCOUNT_GUARDS
from ragchat.backup.provider_guards import PROVIDER_GUARD, kept_in
from ragchat.backup.rules import (
    Common,
    Latest,
    Ranked,
    Related,
    Unchanged,
    deleted,
    digest,
    put,
)

_SET_ASIDE = "Documents that were replaced or removed, and are now for staff only"
_HELD = "Legal holds placed"
_CONSENT = "Consent to memory narrowed"
_READERS = Related("groups", "Collections restricted", only_if="restricted")


def _place_hold(owner_id: str, state: State) -> str:
    if not User.objects.filter(pk=owner_id).exists():
        return ""
    Hold.objects.create(owner_id=owner_id)
    return _HELD


def _add_retention(owner_id: str, state: State) -> str:
    if User.objects.filter(pk=owner_id).exists():
        Retention.objects.create(owner_id=owner_id)
    return ""


def _add_project(key: str, state: State) -> str:
    if state["own_memory"] and Conversation.objects.filter(pk__in=state["conversations"]).exists():
        Project.objects.create(pk=key, owner_id=UUID(state["owner_id"]), name="Restored project")
    return ""


def _set_aside(document: Document, is_kept_back: bool = False) -> str:
    """For staff only, in a new collection that is named after the one that it was in."""
    source = document.collection
    if _READERS.read(source) == [] and not is_kept_back:
        return ""
    key = uuid5(source.pk, str(AuditHead.objects.get().number))
    named = {"name": f"{source.name[:80]} (set aside {key.hex[:6]})", "restricted": True}
    put(document, "collection", Collection.objects.get_or_create(pk=key, defaults=named)[0])
    return _SET_ASIDE


def _within(readers: list[str] | None, others: list[str] | None) -> bool:
    """None is everyone."""
    return others is None or (readers is not None and set(readers) <= set(others))


class _Moved(Latest):
    """A document is left with no reader who could not read it in both places."""

    def narrow(self, row: Any, noted: str, notes: Notes) -> bool:
        if noted == str(row.collection_id):
            return False
        here = _READERS.read(row.collection)
        if target := Collection.objects.filter(pk=noted).first():
            there = [_READERS.read(target)]
            if _within(there[0], here) and not target.documents.filter(filename=row.filename):
                return put(row, "collection", target)
        else:
            states = notes.of(Collection).get(noted, [None])
            there = [state["groups"] if state else [] for state in states]
        is_kept_back = any(noted in kept for _, kept in kept_in(notes))
        is_narrower = is_kept_back or not all(_within(here, each) for each in there)
        return is_narrower and bool(_set_aside(row, is_kept_back))


class _Gathered(Related):
    """The conversations that were put in a project, so that no other would remember them."""

    def narrow(self, row: Any, noted: list[str] | None, notes: Notes) -> bool:
        moved = Conversation.objects.filter(pk__in=noted or ()).exclude(project=row)
        return bool(moved.update(project=row))


class _Switched(Latest):
    """An assistant does not go back to a provider that it left, if the backup has its new one."""

    def narrow(self, row: Any, noted: str | None, notes: Notes) -> bool:
        is_there = noted is None or ModelProvider.objects.filter(pk=noted).exists()
        return is_there and super().narrow(row, noted, notes)


class _KeptOut(Latest):
    def narrow(self, row: Any, noted: bool, notes: Notes) -> bool:
        if is_new := noted and not row.kept_out_of_memory:
            keep_out_of_memory(row)
        return is_new


GUARDS.update(ACCOUNT_GUARDS)
GUARDS.update(
    {
        Hold: Guard(
            [Latest("placed_at", _HELD)], if_missing=_place_hold, shown_by="owner.username"
        ),
        # A shorter period than the last would destroy what the store was keeping.
        Retention: Guard(
            [Latest(kind, "Retention periods set") for kind in (*KINDS, "earlier", "applies_at")],
            if_missing=_add_retention,
            key="owner_id",
            shown_by="owner.username",
        ),
        MemoryState: Guard(
            [Ranked("consent", _CONSENT, Consent.values), Common("recipients", _CONSENT)],
            shown_by="owner.username",
        ),
        Project: Guard(
            [
                Latest("owner_id"),
                Ranked("own_memory", "Projects given a memory of their own", (True, False)),
                _Gathered("conversations", "Projects that chats were moved to", "own_memory"),
            ],
            if_missing=_add_project,
        ),
        Conversation: Guard(
            [_KeptOut("kept_out_of_memory", "Conversations kept out of memory")],
            among=Q(kept_out_of_memory=True),
        ),
        Collection: Guard([_READERS], if_gone=deleted("Collections deleted"), shown_by="name"),
        Document: Guard(
            [
                _Moved("collection_id", "Documents moved, or set aside for staff"),
                Latest("moved_from"),  # or an upload to its old collection would be a second copy
                # The version in the backup may hold what the later one was made to take out.
                Unchanged("file", _SET_ASIDE, str, _set_aside),
                Ranked("held", "Documents held from members again", (True, False)),
                Latest("expires_on", "Expiry dates set"),
                Unchanged(
                    "released_file",
                    "Originals that are for staff again",
                    str,
                    lambda document: put(document, "released_file", ""),
                ),
            ],
            if_gone=_set_aside,
            shown_by="filename",
        ),
        Feed: Guard(if_gone=deleted("Sources deleted"), shown_by="collection.name"),
        ToolServer: Guard(
            [
                Related("tools", "MCP servers that lost tools"),
                Unchanged("url", "MCP servers that moved, to add again", digest, ToolServer.delete),
            ],
            if_gone=deleted("MCP servers deleted"),
            shown_by="name",
        ),
        Tool: Guard([Ranked("safe", "Tools that need approval again")], shown_by="name"),
        ModelProvider: PROVIDER_GUARD,
        Assistant: Guard(
            [
                Related("collections", "Assistants narrowed", only_if="is_narrowed"),
                Related("tools", "Assistants narrowed"),
                Ranked("general_knowledge", "Assistants narrowed"),
                _Switched("provider_id", "Assistants that changed their provider"),
            ],
            if_gone=deleted("Assistants deleted"),
            shown_by="name",
        ),
        ModelConnection: Guard(
            [Unchanged("base_url", "Chat models disconnected", digest, ModelConnection.delete)],
            if_gone=deleted("Chat models disconnected"),
        ),
        Transcriber: Guard(
            [Unchanged("base_url", "Dictation turned off", digest, Transcriber.delete)],
            if_gone=deleted("Dictation turned off"),
        ),
    }
)
