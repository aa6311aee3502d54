from django.urls import path

from knowledge.api import collections, documents, pages, search, sources, verified

sections = [search.api, documents.api, verified.api, collections.api]

urlpatterns = [
    path("documents/", pages.documents, name="documents"),
    path("documents/collections/", pages.collections, name="collections"),
    path("documents/sources/", sources.listing, name="sources"),
    path("documents/sources/<uuid:feed_id>/", sources.one, name="source"),
    path("documents/sources/<uuid:feed_id>/do/", sources.act, name="act-on-source"),
    path("documents/search/", pages.search, name="search"),
]
