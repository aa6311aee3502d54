from django.urls import include, path

from conversations import api, cited, download, pages
from conversations.assistants import api as assistants_api
from conversations.attachments.api import AttachmentsView, AttachmentView
from conversations.gaps import api as gaps_api
from conversations.gaps import pages as gaps_pages
from conversations.governance.api import ErasableDocumentView, MeView
from conversations.governance.export import api as export_api
from conversations.governance.privacy import pages as privacy_pages
from conversations.governance.privacy.api import RetentionView
from conversations.importing import import_view
from conversations.imports.api import list_imports, show_import
from conversations.memory import pages as memory_pages
from conversations.memory.api import chats, consent, facts, projects
from conversations.operations.api import RatingView
from conversations.operations.metrics import metrics

conversation_routes = [
    path("", api.ConversationView.as_view()),
    path("markdown/", download.MarkdownView.as_view()),
    path("attachments/", AttachmentsView.as_view()),
    path("attachments/<uuid:attachment_id>/", AttachmentView.as_view()),
    path("stop/", api.stop_answer),
    path("turns/", api.TurnsView.as_view()),
    path("turns/<uuid:turn_id>/", api.delete_turn),
    path("turns/<uuid:turn_id>/rating/", RatingView.as_view()),
    path("turns/<uuid:turn_id>/retry/", api.retry_turn),
    path("turns/<uuid:turn_id>/edit/", api.edit_turn),
    path("turns/<uuid:turn_id>/show/", api.show_branch),
    path("turns/<uuid:turn_id>/source/", cited.source_in_place),
    path("turns/<uuid:turn_id>/send/", gaps_api.SendView.as_view()),
    path("turns/<uuid:turn_id>/approval/", assistants_api.decide_step),
    path("turns/<uuid:turn_id>/trace/", api.trace),
]

urlpatterns = [
    path("", pages.chat, name="chat"),
    path("c/<uuid:conversation_id>/", pages.chat, name="conversation"),
    path("gaps/", gaps_pages.gaps, name="gaps"),
    path("gaps/<uuid:sent_id>/handled/", gaps_pages.mark, name="mark-handled"),
    path("api/v1/conversations/", api.ConversationsView.as_view(), name="api-conversations"),
    path("metrics", metrics),
    path("memory/", memory_pages.memory, name="memory"),
    path("api/v1/assistants/", assistants_api.assistants),
    path("api/v1/conversations/import/", import_view),
    path("api/v1/conversations/search/", chats.search_own_chats),
    path("api/v1/memories/", facts.FactsView.as_view(), name="api-memories"),
    path("api/v1/memories/search/", facts.search),
    path("api/v1/memories/<uuid:fact_id>/", facts.FactView.as_view()),
    path("api/v1/me/consent/", consent.ConsentView.as_view(), name="api-consent"),
    path("api/v1/me/learn/", consent.learn, name="api-learn"),
    path("privacy/", privacy_pages.privacy, name="privacy"),
    path("privacy/receipt/", privacy_pages.receipt, name="receipt"),
    path("api/v1/me/retention/", RetentionView.as_view(), name="api-retention"),
    path("api/v1/me/import/", export_api.ImportView.as_view(), name="api-import"),
    path("api/v1/me/imports/", list_imports, name="api-imports"),
    path("api/v1/me/imports/<uuid:import_id>/", show_import),
    path("api/v1/me/export/", export_api.ExportView.as_view(), name="api-export"),
    path("api/v1/projects/", projects.ProjectsView.as_view(), name="api-projects"),
    path("api/v1/projects/<uuid:project_id>/", projects.ProjectView.as_view()),
    path("api/v1/conversations/<uuid:conversation_id>/", include(conversation_routes)),
    path("api/v1/documents/<uuid:document_id>/", ErasableDocumentView.as_view()),
    path("api/v1/gaps/", gaps_api.counts),
    path("api/v1/gaps/questions/", gaps_api.questions),
    path("api/v1/gaps/questions/<uuid:sent_id>/", gaps_api.mark),
    path("api/v1/me/", MeView.as_view(), name="api-me"),
]
