from django.urls import include, path

from conversations.governance.admin import urls as admin
from ragchat import health

urlpatterns = [
    path("healthz", health.healthz),
    path("api/v1/status/", health.status),
    path("admin/", admin.urls),
    path("", include("ragchat.accounts.urls")),
    path("", include("knowledge.urls")),
    path("", include("conversations.urls")),
    path("", include("conversations.interfaces.urls")),
]

handler400 = "ragchat.error_pages.bad_request"
handler403 = "ragchat.error_pages.forbidden"
handler404 = "ragchat.error_pages.not_found"
handler500 = "ragchat.error_pages.server_error"
