"""Where members browse, search and read the documents, and choose some to ask about."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from conversations.history.conversations import MOST_CHOSEN, limit_conversation, start_conversation
from conversations.models import Conversation
from knowledge.library.collections import collections_of
from knowledge.library.documents import live_passages
from knowledge.library.originals import may_open
from knowledge.library.sightings import note_sightings
from knowledge.models import Document, Sighting
from knowledge.search.hits import Hit
from knowledge.search.query import build_query
from knowledge.search.ranking import search
from knowledge.search.scope import Scope, readable
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.page_fields import ids_in
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line

_FOUND = 20
_PASSAGES_A_PAGE = 50
_CLOSE_ENOUGH = 0.25


@page_for(Role.MEMBER)
def library(request: HttpRequest, user: User) -> HttpResponse:
    """A search is posted, so that what people look for is in no address and no log."""
    words, chat = clean_line(request.POST.get("q", ""))[:500], _chat(request, user)
    scope = Scope(collections=tuple(ids_in(request.GET.getlist("collection"))))
    documents = readable(user, scope).filter(editions__live=True).select_related("collection")
    chosen = ids_in(chat.limited_to) if chat else []
    first = list(readable(user, Scope()).filter(pk__in=chosen).order_by("filename"))
    page = Paginator(documents.exclude(pk__in=chosen).order_by("filename", "pk"), 100).get_page(
        request.GET.get("page")
    )
    listed, hits = list(page), dict[UUID, Hit]()
    if words:
        for hit in search(user, build_query(words, []), 2 * _FOUND, scope).hits:
            if hit.coverage or hit.meaning >= _CLOSE_ENOUGH:
                hits.setdefault(hit.document_id, hit)
        note_sightings(user, hits, Sighting.How.SEARCH)
        named, found = documents.filter(filename__icontains=words)[:_FOUND], documents.in_bulk(hits)
        listed = [*named, *(found[pk] for pk in hits if pk in found)]
    context = {
        "words": words,
        "chat": chat,
        "chosen": chosen,
        "collections": [each for each in collections_of(user) if each.size or each.pk in chosen],
        "within": scope.collections,
        "rows": [_row(each, hits.get(each.pk)) for each in dict.fromkeys([*first, *listed])],
        "page": None if words else page,
    }
    return render(request, "knowledge/library.html", context)


@page_for(Role.MEMBER)
def document(request: HttpRequest, user: User, document_id: UUID) -> HttpResponse:
    found = get_object_or_404(Document.objects.visible_to(user), pk=document_id)
    note_sightings(user, [found.pk], Sighting.How.PASSAGES)
    page = Paginator(live_passages(found), _PASSAGES_A_PAGE).get_page(request.GET.get("page"))
    context = {"document": found, "page": page, "may_open": may_open(user, found)}
    return render(request, "knowledge/document.html", context)


@require_POST
@page_for(Role.MEMBER)
def choose(request: HttpRequest, user: User) -> HttpResponse:
    ids, chat = ids_in(request.POST.getlist("id")), _chat(request, user)
    try:
        if len(ids) > MOST_CHOSEN or not (ids or chat):
            raise Refusal(f"Tick from 1 to {MOST_CHOSEN} documents or collections.")
        if chat:
            limit_conversation(chat, ids)
        return redirect("conversation", (chat or start_conversation(user, limited_to=ids)).pk)
    except Refusal as refusal:
        messages.error(request, refusal.detail)
        return redirect(reverse("library", query=request.GET))


def _row(document: Document, hit: Hit | None) -> tuple[Document, Hit | None, int]:
    """With the page of the document on which the hit stands."""
    return document, hit, hit.position // _PASSAGES_A_PAGE + 1 if hit else 1


def _chat(request: HttpRequest, user: User) -> Conversation | None:
    return (
        Conversation.objects.visible_to(user)
        .filter(pk__in=ids_in(request.GET.getlist("chat")))
        .first()
    )
