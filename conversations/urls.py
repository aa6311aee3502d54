from django.urls import path

from conversations.doors.admin import urls as admin
from conversations.doors.completions import api as completions
from conversations.doors.mcp.view import McpView
from conversations.doors.metrics import metrics
from conversations.doors.pages import chat as chat_pages
from conversations.doors.pages import checks as checks_pages
from conversations.doors.pages import gaps as gaps_pages
from conversations.doors.pages import inviting, library, sharing, verified
from conversations.doors.pages import privacy as privacy_pages
from conversations.doors.pages.developers import developers
from conversations.doors.pages.projects import project
from conversations.doors.pages.upkeep import upkeep
from conversations.doors.rest import (
    account,
    attachments,
    checks,
    citations,
    conversations,
    dictation,
    documents,
    downloads,
    gaps,
    memories,
    people,
    projects,
    server,
    shares,
    transfer,
    turns,
)

sections = [
    documents.api,
    conversations.api,
    attachments.api,
    turns.api,
    citations.api,
    downloads.api,
    dictation.api,
    projects.api,
    shares.api,
    memories.api,
    account.api,
    people.api,
    transfer.api,
    transfer.conversations_api,
    gaps.api,
    checks.api,
    completions.api,
    server.api,
]

urlpatterns = [
    path("people/invite/", inviting.invite, name="invite"),
    path("people/invite/preview/", inviting.preview, name="preview-invitations"),
    path("people/invite/send/", inviting.send, name="send-invitations"),
    path("", chat_pages.chat, name="chat"),
    path("c/<uuid:conversation_id>/", chat_pages.chat, name="conversation"),
    path("c/<uuid:conversation_id>/share/", sharing.share, name="share"),
    path("c/<uuid:conversation_id>/share/revoke/", sharing.revoke, name="revoke-share"),
    path("shared/<uuid:share_id>/", sharing.shared, name="shared"),
    path("p/<uuid:project_id>/", project, name="project"),
    path("gaps/", gaps_pages.gaps, name="gaps"),
    path("gaps/handle/", gaps_pages.handle, name="handle-sent"),
    path("verified/", verified.listing, name="verified"),
    path("verified/new/", verified.write, name="verify"),
    path("verified/<uuid:document_id>/", verified.write, name="verify"),
    path("checks/", checks_pages.listing, name="checks"),
    path("checks/run/", checks_pages.run, name="run-checks"),
    path("checks/<uuid:check_id>/delete/", checks_pages.delete, name="delete-check"),
    path("documents/upkeep/", upkeep, name="upkeep"),
    path("library/", library.library, name="library"),
    path("library/choose/", library.choose, name="choose-documents"),
    path("library/<uuid:document_id>/", library.document, name="read-document"),
    path("memory/", privacy_pages.memory, name="memory"),
    path("privacy/", privacy_pages.privacy, name="privacy"),
    path("privacy/receipt/", privacy_pages.receipt, name="receipt"),
    path("privacy/receipts/", privacy_pages.own_receipts, name="own-receipts"),
    path("privacy/receipts/<int:entry_number>/", privacy_pages.own_receipt, name="own-receipt"),
    path("developers/", developers, name="api-docs"),
    path("admin/", admin.urls),
    path("mcp", McpView.as_view(), name="mcp"),
    path("metrics", metrics),
]
