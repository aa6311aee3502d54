"""Describes every route and method. To add one, add an entry, and its reply to shapes.py.

A key is a method and an address, with ID for each id, and under /api/v1/ unless it starts with /.
`body` and `query` are the forms that the view reads.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter

from conversations.doors.completions.messages import CompletionForm
from conversations.doors.rest import chat_search, memories, privacy, projects
from conversations.doors.rest import conversations as chat
from conversations.doors.rest import gaps as gaps
from conversations.doors.rest.assistants import DecisionForm
from conversations.doors.rest.citations import SourceForm
from conversations.doors.rest.openapi import shapes as s
from conversations.doors.rest.openapi.shapes import list_of
from conversations.doors.rest.privacy import RetentionForm
from conversations.doors.rest.ratings import RatingForm
from knowledge.api import collections, documents, search


@dataclass(frozen=True)
class Op:
    name: str  # what a generated client calls it
    summary: str
    replies: Mapping[Any, Any]  # by status, or by status and media type; None has no body
    body: Any = None
    query: tuple[Any, ...] = ()
    role: str = "member"  # the least that it needs


def _flag(name: str, description: str) -> OpenApiParameter:
    return OpenApiParameter(name, bool, description=description)


def _erases(name: str, what: str, role: str = "member") -> Op:
    summary = f"Erase {what}. The reply is 202 under a legal hold."
    preview = _flag("preview", "Only report what would be erased")
    return Op(name, summary, {200: s.Receipt, 202: s.Receipt}, query=(preview,), role=role)


_CURSOR = OpenApiParameter("cursor", description="From the address of the next page")
_HTML = _flag("html", "Also give each answer as sanitised HTML")
_FILE = OpenApiTypes.BINARY
_UPLOAD = {
    "multipart/form-data": {
        "type": "object",
        "properties": {"file": {"type": "string", "format": "binary"}},
        "required": ["file"],
    }
}
_ONE = "conversations/ID/"
_TURN = "conversations/ID/turns/ID/"

# fmt: off
SECTIONS: dict[str, dict[str, Op]] = {
    "Conversations": {
        "GET conversations/": Op(
            "list_conversations", "List your conversations, the latest first.",
            {200: list_of(s.Conversation)}, query=(chat.ListForm, _CURSOR)),
        "POST conversations/": Op(
            "start_conversation", "Start a conversation.", {201: s.Conversation}, chat.StartForm),
        f"GET {_ONE}": Op("get_conversation", "Read a conversation.", {200: s.Conversation}),
        f"PATCH {_ONE}": Op(
            "change_conversation", "Change a conversation.",
            {200: s.Conversation}, chat.ChangeForm),
        f"DELETE {_ONE}": _erases("erase_conversation", "a conversation"),
        f"POST {_ONE}attachments/": Op(
            "attach_file", "Attach a file, private to this conversation.",
            {202: s.Attachment}, _UPLOAD),
        f"GET {_ONE}attachments/": Op(
            "list_attachments", "List the attached files.",
            {200: list_of(s.Attachment)}, query=(_CURSOR,)),
        f"GET {_ONE}attachments/ID/": Op(
            "get_attachment", "Read an attached file's status.", {200: s.Attachment}),
        f"DELETE {_ONE}attachments/ID/": _erases("erase_attachment", "an attached file"),
        "GET conversations/search/": Op(
            "search_conversations", "Find up to 50 of your turns that hold every word.",
            {200: list_of(s.Match)}, query=(chat_search.SearchForm,)),
        "POST conversations/import/": Op(
            "import_conversations", "Import conversations: all of them, or none.",
            {201: s.Imported}, s.Transcripts),
        "GET assistants/": Op(
            "list_assistants", "List the assistants.", {200: list_of(s.Assistant)}),
    },
    "Turns": {
        f"POST {_ONE}turns/": Op(
            "ask", "Ask, and wait for the answer: read its status. 409 while another streams.",
            {201: s.Turn}, chat.AskForm, (_HTML,)),
        f"GET {_ONE}turns/": Op(
            "list_turns", "List the turns of the current branch, oldest first.",
            {200: list_of(s.Turn)}, query=(chat.TurnsPageForm, _HTML)),
        f"DELETE {_ONE}turns/": _erases("erase_turns", "every turn of a conversation"),
        f"POST {_ONE}stop/": Op("stop_answer", "Stop the answer under way.", {204: None}),
        f"DELETE {_TURN}": _erases("erase_turn", "an answer, or a question with its answers"),
        f"POST {_TURN}retry/": Op(
            "retry_answer", "Answer a question again.", {201: s.Turn}, query=(_HTML,)),
        f"POST {_TURN}edit/": Op(
            "edit_question", "Ask in place of a question, on a new branch.",
            {201: s.Turn}, chat.AskForm, (_HTML,)),
        f"POST {_TURN}show/": Op("show_branch", "Move to a branch with this turn.", {204: None}),
        f"GET {_TURN}source/": Op(
            "get_source", "Read a source in its document.", {200: s.SourceInPlace},
            query=(SourceForm,)),
        "GET conversations/ID/markdown/": Op(
            "download_conversation", "Download the branch that is shown.",
            {(200, "text/markdown"): _FILE}),
        f"GET {_TURN}trace/": Op("get_trace", "See how an answer came about.", {200: s.Trace}),
        f"POST {_TURN}approval/": Op(
            "decide_step", "Allow or deny a tool's call.", {204: None}, DecisionForm),
        f"PUT {_TURN}rating/": Op("rate_answer", "Rate an answer.", {200: s.Rating}, RatingForm),
        f"DELETE {_TURN}rating/": _erases("erase_rating", "a rating"),
        f"POST {_TURN}send/": Op(
            "send_question", "Let staff read the question of a declined answer.", {200: s.Sent}),
        f"DELETE {_TURN}send/": _erases("take_question_back", "a question from staff's list"),
    },
    "Projects": {
        "GET projects/": Op(
            "list_projects", "List your projects.", {200: list_of(s.Project)}, query=(_CURSOR,)),
        "POST projects/": Op(
            "create_project", "Create a project.", {201: s.Project}, projects.ProjectForm),
        "GET projects/ID/": Op("get_project", "Read a project.", {200: s.Project}),
        "PATCH projects/ID/": Op(
            "change_project", "Change a project.", {200: s.Project}, projects.ChangeForm),
        "DELETE projects/ID/": _erases("erase_project", "a project with its conversations"),
    },
    "Memory": {
        "GET memories/": Op(
            "list_facts", "List the facts about you, newest first.",
            {200: list_of(s.Fact)}, query=(memories.ListForm,)),
        "POST memories/": Op(
            "add_fact", "Add a fact. 409 unless memory is on or in review.",
            {201: s.FactWithHistory}, memories.AddForm),
        "DELETE memories/": _erases("erase_memory", "all that is remembered of you"),
        "GET memories/ID/": Op("get_fact", "Read a fact.", {200: s.FactWithHistory}),
        "PATCH memories/ID/": Op(
            "change_fact", "Pin, approve or correct a fact. New text makes a new fact.",
            {200: s.FactWithHistory}, memories.ChangeForm),
        "DELETE memories/ID/": _erases("erase_fact", "a fact"),
        "POST memories/search/": Op(
            "search_memory", "Rank facts and past turns as a turn does, before any cut-off.",
            {200: s.Recollection}, memories.SearchForm),
        "GET me/consent/": Op("get_consent", "Read your choice about memory.", {200: s.Consent}),
        "PUT me/consent/": Op(
            "set_consent", "Choose whether to be remembered. Turning it off erases all memory.",
            {200: s.Consent}, privacy.ConsentForm),
        "POST me/learn/": Op(
            "learn_from_earlier", "Learn from the conversations held while memory was off.",
            {202: s.Learning}),
    },
    "Documents": {
        "POST search/": Op(
            "search_passages", "Rank passages as a turn does, before any cut-off.",
            {200: s.Hits}, search.SearchForm),
        "GET documents/": Op(
            "list_documents", "List the documents that you may read.",
            {200: list_of(s.Document)}, query=(documents.FilterForm, _CURSOR)),
        "POST documents/": Op(
            "add_document", "Add a file, or replace that of the same name. 200 if it is unchanged.",
            {202: s.Document, 200: s.Document}, documents.UploadForm, role="staff"),
        "GET documents/ID/": Op("get_document", "Read a document's status.", {200: s.Document}),
        "PATCH documents/ID/": Op(
            "file_document", "Move or tag a document.",
            {200: s.Document}, documents.FilingForm, role="staff"),
        "DELETE documents/ID/": _erases("erase_document", "a document", "staff"),
        "GET documents/ID/passages/": Op(
            "list_passages", "List the passages of the version that serves.",
            {200: list_of(s.Passage)}, query=(_CURSOR,)),
        "GET documents/ID/file/": Op(
            "download_document", "Download a document's file.",
            {(200, "application/pdf"): _FILE, (200, "application/octet-stream"): _FILE}),
        "POST documents/ID/replace/": Op(
            "replace_document", "Replace a document's file. 200 if it is unchanged.",
            {202: s.Document, 200: s.Document}, documents.FileForm, role="staff"),
        "POST documents/ID/retry/": Op(
            "retry_document", "Read a failed document again.", {202: s.Document}, role="staff"),
        "GET documents/progress/": Op(
            "get_progress", "Count the documents by status.", {200: s.Progress}, role="staff"),
        "GET tags/": Op("list_tags", "List the tags.", {200: list_of(s.Tag)}),
    },
    "Collections": {
        "GET collections/": Op(
            "list_collections", "List the collections that you may read.",
            {200: list_of(s.Collection)}, query=(_CURSOR,)),
        "POST collections/": Op(
            "create_collection", "Create a collection. Naming groups restricts it.",
            {201: s.Collection}, collections.CreateForm, role="staff"),
        "GET collections/ID/": Op("get_collection", "Read a collection.", {200: s.Collection}),
        "PATCH collections/ID/": Op(
            "change_collection", "Change a collection. Only restricted: false opens it.",
            {200: s.Collection}, collections.ChangeForm, role="staff"),
        "DELETE collections/ID/": Op(
            "delete_collection", "Delete an empty collection.", {204: None}, role="staff"),
        "GET groups/": Op(
            "list_groups", "List the groups.",
            {200: list_of(s.Group)}, query=(_CURSOR,), role="staff"),
    },
    "Gaps": {
        "GET gaps/": Op(
            "count_gaps", "Count questions and declines in the last 12 days or weeks.",
            {200: list_of(s.GapCount)}, query=(gaps.CountsForm,), role="staff"),
        "GET gaps/questions/": Op(
            "list_sent_questions", "List the questions that were sent to staff.",
            {200: list_of(s.SentQuestion)}, role="staff",
            query=(_flag("handled", "List the handled ones"), _CURSOR)),
        "PATCH gaps/questions/ID/": Op(
            "mark_question", "Mark a question as handled, or reopen it.",
            {200: s.SentQuestion}, gaps.MarkForm, role="staff"),
    },
    "Account": {
        "GET me/": Op("get_me", "Find whose token this is.", {200: s.Me}),
        "DELETE me/": _erases("erase_me", "your account, and all that it holds"),
        "GET me/export/": Op(
            "export_me", "Download all that is held on you.", {(200, "application/zip"): _FILE}),
        "POST me/import/": Op(
            "import_export",
            "Import such a download: 200 if nothing in it was new. 202 for ChatGPT's or Claude's.",
            {201: s.ImportReport, 200: s.ImportReport, 202: s.ImportJob}, _UPLOAD),
        "GET me/imports/": Op(
            "list_imports", "List the last day's imports from ChatGPT or Claude.",
            {200: list_of(s.ImportJob)}, query=(_CURSOR,)),
        "GET me/imports/ID/": Op("get_import", "Read an import's progress.", {200: s.ImportJob}),
        "GET me/retention/": Op(
            "get_retention", "Read how long your data is kept.", {200: s.Retention}),
        "PUT me/retention/": Op(
            "set_retention", "Keep your data for fewer days than the organisation does.",
            {200: s.Retention}, RetentionForm),
    },
    "OpenAI": {
        "GET /v1/models": Op("list_models", "List the assistants as models.", {200: s.Models}),
        "GET /v1/models/ID": Op("get_model", "Read one model.", {200: s.Model}),
        "POST /v1/chat/completions": Op(
            "complete_chat", "Answer the last message. Nothing is stored without a conversation.",
            {200: s.Completion, (200, "text/event-stream"): OpenApiTypes.STR}, CompletionForm),
    },
    "Server": {
        "GET status/": Op(
            "get_status", "Count the background work.", {200: s.Status}, role="admin"),
        "GET schema/": Op(
            "get_schema", "Read this schema.", {200: OpenApiTypes.OBJECT}, role="nobody"),
    },
}
# fmt: on
