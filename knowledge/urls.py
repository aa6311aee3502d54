from django.urls import path

from knowledge.api import collections, documents, pages, search, verified

sections = [search.api, documents.api, verified.api, collections.api]

urlpatterns = [
    path("documents/", pages.documents, name="documents"),
    path("documents/collections/", pages.collections, name="collections"),
    path("documents/search/", pages.search, name="search"),
]
