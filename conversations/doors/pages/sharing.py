"""Where an owner sees what a link would show and makes it, and where a colleague reads it."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from conversations.governance.erasure.erasing import erase
from conversations.history.conversations import find_conversation
from conversations.history.markdown import render_answer
from conversations.models import Attachment, Turn
from conversations.transfer.sharing import links
from conversations.transfer.sharing.offering import Part, files_in, offer
from knowledge.models import Document
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.page_fields import ids_in
from ragchat.accounts.pages.links import public_link
from ragchat.base.errors import Refusal


@page_for(Role.MEMBER)
def share(request: HttpRequest, user: User, conversation_id: UUID) -> HttpResponse:
    """The files that are included are in the address, so the page shows just what it posts."""
    conversation, files = (
        find_conversation(user, conversation_id),
        ids_in(request.GET.getlist("file")),
    )
    if request.method == "POST":
        seen = ids_in(request.POST.get("turns", "").split())
        try:
            made = links.store_link(links.draft_link(user, conversation_id, files, seen))
            return redirect(f"{request.get_full_path()}#copy-{made.pk}")
        except Refusal as refusal:
            messages.error(request, refusal.detail)
            return redirect(request.get_full_path())
    parts = offer(conversation, files)
    restricted = _restricted_in(parts)
    context = {
        "conversation": conversation,
        "links": [
            (each, public_link(request, reverse("shared", args=[each.pk])))
            for each in conversation.shares.order_by("-created_at")
        ],
        "files": [
            (each, each.pk in files, sorted(set(files) ^ {each.pk}))
            for each in Attachment.objects.filter(pk__in=files_in(parts)).order_by("created_at")
        ],
        "parts": [
            {
                "left_out": part.left_out,
                "turns": _rendered(
                    [s for s in shown if not part.left_out or s.turn.role == "user"]
                ),
                "needs": sorted(
                    {*filter(None, (restricted.get(g.document_id) for g in part.grounds))}
                ),
            }
            for part, shown in zip(parts, links.as_shown(parts), strict=True)
        ],
        "turn_ids": [turn.pk for part in parts if not part.left_out for turn in part.turns],
    }
    return render(request, "conversations/share.html", context)


@require_POST
@page_for(Role.MEMBER)
def revoke(request: HttpRequest, user: User, conversation_id: UUID) -> HttpResponse:
    shares = find_conversation(user, conversation_id).shares
    for each in shares.filter(pk__in=ids_in(request.POST.getlist("id"))):
        erase(each, user)
    messages.success(request, "The link is revoked.")
    return redirect("share", conversation_id)


@page_for(Role.MEMBER)
def shared(request: HttpRequest, user: User, share_id: UUID) -> HttpResponse:
    found = links.find_link(share_id)
    runs = [_rendered(run) for run in links.read_link(user, found)]
    return render(request, "conversations/shared.html", {"share": found, "runs": runs})


def _rendered(run: Sequence[links.Shown]) -> list[tuple[links.Shown, str]]:
    return [(each, "" if each.turn.role == Turn.Role.USER else _html(each)) for each in run]


def _html(answer: links.Shown) -> str:
    doubts = [] if answer.turn.forgotten else answer.turn.doubts
    return mark_safe(render_answer(answer.text, (), doubts))


def _restricted_in(parts: Sequence[Part]) -> dict[UUID | None, str]:
    ids = {each.document_id for part in parts for each in part.grounds if each.document_id}
    documents = Document.objects.filter(pk__in=ids, collection__restricted=True)
    return dict(documents.values_list("pk", "collection__name"))
