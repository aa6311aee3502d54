from django.urls import URLPattern, URLResolver, include, path

from conversations.doors.admin import urls as admin
from conversations.doors.completions import api as completions
from conversations.doors.mcp.server import McpView
from conversations.doors.metrics import metrics
from conversations.doors.pages import chat as chat_pages
from conversations.doors.pages import gaps as gaps_pages
from conversations.doors.pages import privacy as privacy_pages
from conversations.doors.rest import (
    assistants,
    attachments,
    chat_search,
    citations,
    conversations,
    erasure,
    gaps,
    memories,
    privacy,
    projects,
    ratings,
    status,
    transfer,
)
from conversations.doors.rest.openapi import views as openapi

conversation_routes = [
    path("", conversations.ConversationView.as_view()),
    path("markdown/", transfer.MarkdownView.as_view()),
    path("attachments/", attachments.AttachmentsView.as_view()),
    path("attachments/<uuid:attachment_id>/", attachments.AttachmentView.as_view()),
    path("stop/", conversations.stop_answer),
    path("turns/", conversations.TurnsView.as_view()),
    path("turns/<uuid:turn_id>/", conversations.delete_turn),
    path("turns/<uuid:turn_id>/rating/", ratings.RatingView.as_view()),
    path("turns/<uuid:turn_id>/retry/", conversations.retry_turn),
    path("turns/<uuid:turn_id>/edit/", conversations.edit_turn),
    path("turns/<uuid:turn_id>/show/", conversations.show_branch),
    path("turns/<uuid:turn_id>/source/", citations.source_in_place),
    path("turns/<uuid:turn_id>/send/", gaps.SendView.as_view()),
    path("turns/<uuid:turn_id>/approval/", assistants.decide_step),
    path("turns/<uuid:turn_id>/trace/", conversations.trace),
]

rest_routes: list[URLPattern | URLResolver] = [
    path("status/", status.status),
    path("schema/", openapi.SchemaView.as_view(), name="api-schema"),
    path("assistants/", assistants.assistants),
    path("conversations/", conversations.ConversationsView.as_view(), name="api-conversations"),
    path("conversations/import/", transfer.import_view),
    path("conversations/search/", chat_search.search_own_chats),
    path("conversations/<uuid:conversation_id>/", include(conversation_routes)),
    path("memories/", memories.FactsView.as_view(), name="api-memories"),
    path("memories/search/", memories.search),
    path("memories/<uuid:fact_id>/", memories.FactView.as_view()),
    path("me/", erasure.MeView.as_view(), name="api-me"),
    path("me/consent/", privacy.ConsentView.as_view(), name="api-consent"),
    path("me/learn/", privacy.learn, name="api-learn"),
    path("me/retention/", privacy.RetentionView.as_view(), name="api-retention"),
    path("me/import/", transfer.ImportView.as_view(), name="api-import"),
    path("me/imports/", transfer.list_imports, name="api-imports"),
    path("me/imports/<uuid:import_id>/", transfer.show_import),
    path("me/export/", transfer.ExportView.as_view(), name="api-export"),
    path("projects/", projects.ProjectsView.as_view(), name="api-projects"),
    path("projects/<uuid:project_id>/", projects.ProjectView.as_view()),
    path("documents/<uuid:document_id>/", erasure.ErasableDocumentView.as_view()),
    path("gaps/", gaps.counts),
    path("gaps/questions/", gaps.questions),
    path("gaps/questions/<uuid:sent_id>/", gaps.mark),
]

urlpatterns = [
    path("", chat_pages.chat, name="chat"),
    path("c/<uuid:conversation_id>/", chat_pages.chat, name="conversation"),
    path("gaps/", gaps_pages.gaps, name="gaps"),
    path("gaps/<uuid:sent_id>/handled/", gaps_pages.mark, name="mark-handled"),
    path("memory/", privacy_pages.memory, name="memory"),
    path("privacy/", privacy_pages.privacy, name="privacy"),
    path("privacy/receipt/", privacy_pages.receipt, name="receipt"),
    path("developers/", openapi.docs, name="api-docs"),
    path("admin/", admin.urls),
    path("api/v1/", include(rest_routes)),
    path("v1/models", completions.ModelsView.as_view()),
    path("v1/models/<path:model>", completions.ModelView.as_view()),
    path("v1/chat/completions", completions.CompletionsView.as_view()),
    path("mcp", McpView.as_view(), name="mcp"),
    path("metrics", metrics),
]
