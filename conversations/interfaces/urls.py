from django.urls import path

from conversations.interfaces.completions import api as completions
from conversations.interfaces.mcp_server.api import McpView
from conversations.interfaces.schema import views as schema

urlpatterns = [
    path("v1/models", completions.ModelsView.as_view()),
    path("v1/models/<path:model>", completions.ModelView.as_view()),
    path("v1/chat/completions", completions.CompletionsView.as_view()),
    path("mcp", McpView.as_view(), name="mcp"),
    path("api/v1/schema/", schema.SchemaView.as_view(), name="api-schema"),
    path("developers/", schema.docs, name="api-docs"),
]
