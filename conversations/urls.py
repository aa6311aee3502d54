from django.urls import path

from conversations.doors.admin import urls as admin
from conversations.doors.completions import api as completions
from conversations.doors.mcp.view import McpView
from conversations.doors.metrics import metrics
from conversations.doors.pages import chat as chat_pages
from conversations.doors.pages import gaps as gaps_pages
from conversations.doors.pages import privacy as privacy_pages
from conversations.doors.pages.developers import developers
from conversations.doors.rest import (
    account,
    attachments,
    citations,
    conversations,
    documents,
    gaps,
    memories,
    projects,
    server,
    transfer,
    turns,
)

sections = [
    documents.api,
    conversations.api,
    attachments.api,
    turns.api,
    citations.api,
    projects.api,
    memories.api,
    account.api,
    transfer.api,
    transfer.conversations_api,
    gaps.api,
    completions.api,
    server.api,
]

urlpatterns = [
    path("", chat_pages.chat, name="chat"),
    path("c/<uuid:conversation_id>/", chat_pages.chat, name="conversation"),
    path("gaps/", gaps_pages.gaps, name="gaps"),
    path("gaps/<uuid:sent_id>/handled/", gaps_pages.mark, name="mark-handled"),
    path("memory/", privacy_pages.memory, name="memory"),
    path("privacy/", privacy_pages.privacy, name="privacy"),
    path("privacy/receipt/", privacy_pages.receipt, name="receipt"),
    path("developers/", developers, name="api-docs"),
    path("admin/", admin.urls),
    path("mcp", McpView.as_view(), name="mcp"),
    path("metrics", metrics),
]
