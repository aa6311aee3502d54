"""The staff pages for documents. They change things through the REST routes."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from knowledge.ingestion.embedder_choice import multilingual_offer
from knowledge.library.collections import collections_of
from knowledge.library.tags import tag_counts
from knowledge.library.upkeep import possible_owners
from knowledge.parsers import EXTENSIONS, MAX_FILE_BYTES
from knowledge.sources.folders import CLUTTER
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Group, Role, User

# What knowledge/uploader.html needs, on whichever page it is.
UPLOADER = {"extensions": EXTENSIONS, "max_file_bytes": MAX_FILE_BYTES, "clutter": CLUTTER}


@page_for(Role.STAFF)
def documents(request: HttpRequest, user: User) -> HttpResponse:
    context = {"collections": collections_of(user), "tags": list(tag_counts(user))}
    offer = {"offer": multilingual_offer() if user.is_admin else None}
    context["owners"] = possible_owners()
    return render(request, "knowledge/documents.html", context | offer | UPLOADER)


@page_for(Role.STAFF)
def collections(request: HttpRequest, user: User) -> HttpResponse:
    context = {"collections": collections_of(user), "groups": Group.objects.all()}
    return render(request, "knowledge/collections.html", context)


@page_for(Role.STAFF)
def search(request: HttpRequest, user: User) -> HttpResponse:
    context = {"collections": collections_of(user), "tags": list(tag_counts(user))}
    return render(request, "knowledge/search.html", context)
