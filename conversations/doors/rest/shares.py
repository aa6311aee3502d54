"""The REST routes for links that share a conversation."""

from typing import Annotated, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request

from conversations.attachments.attaching import MAX_FILES, MAX_PROJECT_FILES
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.doors.shapes import TurnRole
from conversations.history.conversations import find_conversation
from conversations.models import Share
from conversations.transfer.sharing import links
from conversations.transfer.sharing.offering import MAX_TURNS
from ragchat.accounts.models import User
from ragchat.accounts.pages.links import public_link
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Moment, Page, Pager, Shape

api = Section("Shared links")
_OF_A_CONVERSATION = "conversations/<uuid:conversation_id>/shares/"
_ONE = "shares/<uuid:share_id>/"


class ShareForm(Form):
    files = serializers.ListField(
        child=serializers.UUIDField(), max_length=MAX_FILES + MAX_PROJECT_FILES, required=False
    )
    turns = serializers.ListField(
        child=serializers.UUIDField(), max_length=MAX_TURNS, required=False
    )


class ShareShape(Shape):
    id: UUID | None
    """Null in a preview"""
    url: str | None
    turns: list[UUID]
    """Those that it shows, to a reader who may read their documents"""
    files: list[UUID]
    created_at: Moment


class SharedSourceShape(Shape):
    number: int
    filename: str
    page: int | None
    heading: str
    text: str


class SharedTurnShape(Shape):
    role: TurnRole
    content: str
    notice: str
    sources: list[SharedSourceShape]


class SharedShape(Shape):
    shared_by: str
    created_at: Moment
    turns: list[SharedTurnShape]
    is_whole: bool


@api.route("POST", _OF_A_CONVERSATION)
def share_conversation(
    user: User,
    request: Request,
    conversation_id: UUID,
    body: ShareForm,
    preview: Annotated[bool, "Only report what it would show"],
) -> tuple[ShareShape, Literal[200, 201]]:
    """Make a link to a conversation as it stands, for people who are signed in."""
    find_conversation(user, conversation_id)
    form = body.read()
    share = links.draft_link(user, conversation_id, form.get("files", ()), form.get("turns"))
    if preview:
        return ShareShape.of(share, id=None, url=None), 200
    return _describe(request, links.store_link(share)), 201


@api.route("GET", _OF_A_CONVERSATION)
def list_shares(
    user: User, request: Request, conversation_id: UUID, pager: Pager
) -> Page[ShareShape]:
    """List a conversation's links."""
    shares = find_conversation(user, conversation_id).shares.all()
    return pager.page(shares, "created_at", lambda share: _describe(request, share))


@api.route("GET", _ONE)
def read_share(user: User, share_id: UUID) -> SharedShape:
    """Read what a link shows to you."""
    share = links.find_link(share_id)
    runs = links.read_link(user, share)
    turns = [
        SharedTurnShape(
            role=each.turn.role,
            content=each.text,
            notice=each.notice,
            sources=[SharedSourceShape.of(source) for source in each.sources],
        )
        for run in runs
        for each in run
    ]
    return SharedShape.of(share, shared_by=share.owner.username, turns=turns, is_whole=all(runs))


@api.route("DELETE", _ONE)
def revoke_share(user: User, share_id: UUID, preview: Preview) -> Erased:
    """Revoke a link of yours."""
    return erased(get_object_or_404(user.shares, pk=share_id), user, preview)


def _describe(request: Request, share: Share) -> ShareShape:
    return ShareShape.of(share, url=public_link(request, reverse("shared", args=[share.pk])))
