from django.urls import include, path

import conversations.urls
import knowledge.urls
from ragchat.accounts.routes import paths_of
from ragchat.server import health

urlpatterns = [
    path("healthz", health.healthz),
    path("healthz/deep", health.deep),
    path("", include("ragchat.accounts.urls")),
    path("", include("knowledge.urls")),
    path("", include("conversations.urls")),
    *paths_of(*knowledge.urls.sections, *conversations.urls.sections),
]

handler400 = "ragchat.server.error_pages.bad_request"
handler403 = "ragchat.server.error_pages.forbidden"
handler404 = "ragchat.server.error_pages.not_found"
handler500 = "ragchat.server.error_pages.server_error"
