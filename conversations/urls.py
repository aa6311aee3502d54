from django.urls import include, path

from conversations import api, pages
from conversations.gaps import api as gaps_api
from conversations.gaps import pages as gaps_pages
from conversations.governance.api import ErasableDocumentView, MeView

conversation_routes = [
    path("", api.ConversationView.as_view()),
    path("stop/", api.stop_answer),
    path("turns/", api.TurnsView.as_view()),
    path("turns/<uuid:turn_id>/", api.delete_turn),
    path("turns/<uuid:turn_id>/retry/", api.retry_turn),
    path("turns/<uuid:turn_id>/send/", gaps_api.SendView.as_view()),
    path("turns/<uuid:turn_id>/trace/", api.trace),
]

urlpatterns = [
    path("", pages.chat, name="chat"),
    path("c/<uuid:conversation_id>/", pages.chat, name="conversation"),
    path("gaps/", gaps_pages.gaps, name="gaps"),
    path("gaps/<uuid:sent_id>/handled/", gaps_pages.mark, name="mark-handled"),
    path("api/v1/conversations/", api.ConversationsView.as_view(), name="api-conversations"),
    path("api/v1/conversations/<uuid:conversation_id>/", include(conversation_routes)),
    path("api/v1/documents/<uuid:document_id>/", ErasableDocumentView.as_view()),
    path("api/v1/gaps/", gaps_api.counts),
    path("api/v1/gaps/questions/", gaps_api.questions),
    path("api/v1/gaps/questions/<uuid:sent_id>/", gaps_api.mark),
    path("api/v1/me/", MeView.as_view(), name="api-me"),
]
