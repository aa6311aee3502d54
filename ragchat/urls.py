from django.urls import include, path

from ragchat.server import health

urlpatterns = [
    path("healthz", health.healthz),
    path("", include("ragchat.accounts.urls")),
    path("", include("knowledge.urls")),
    path("", include("conversations.urls")),
]

handler400 = "ragchat.server.error_pages.bad_request"
handler403 = "ragchat.server.error_pages.forbidden"
handler404 = "ragchat.server.error_pages.not_found"
handler500 = "ragchat.server.error_pages.server_error"
