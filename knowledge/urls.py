from django.urls import path

from knowledge import api, pages

urlpatterns = [
    path("documents/", pages.documents, name="documents"),
    path("api/v1/documents/", api.DocumentsView.as_view(), name="api-documents"),
    path("api/v1/documents/<uuid:document_id>/retry/", api.retry),
    path("api/v1/search/", api.search_passages),
]
