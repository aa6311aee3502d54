from django.urls import path

from knowledge.api import collections, documents, pages, search

urlpatterns = [
    path("documents/", pages.documents, name="documents"),
    path("documents/collections/", pages.collections, name="collections"),
    path("documents/search/", pages.search, name="search"),
    path("api/v1/collections/", collections.CollectionsView.as_view(), name="api-collections"),
    path("api/v1/collections/<uuid:collection_id>/", collections.CollectionView.as_view()),
    path("api/v1/groups/", collections.groups),
    path("api/v1/documents/", documents.DocumentsView.as_view(), name="api-documents"),
    path("api/v1/documents/progress/", documents.progress, name="api-progress"),
    path(
        "api/v1/documents/<uuid:document_id>/file/",
        documents.OriginalView.as_view(),
        name="api-document-file",
    ),
    path("api/v1/documents/<uuid:document_id>/passages/", documents.passages),
    path("api/v1/documents/<uuid:document_id>/replace/", documents.replace),
    path("api/v1/documents/<uuid:document_id>/retry/", documents.retry),
    path("api/v1/tags/", documents.tags, name="api-tags"),
    path("api/v1/search/", search.search_passages, name="api-search"),
]
