"""The REST routes for conversations, and the assistants that answer in them."""

from datetime import datetime
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from conversations.assistants.models import DEFAULT_ASSISTANT_ID
from conversations.assistants.personas import assistants_for, find_assistant, starters_for
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.doors.shapes import TurnRole
from conversations.history import conversations
from conversations.history.conversations import MAX_TITLE_LENGTH, find_conversation, find_project
from conversations.history.search import search_own_chats
from conversations.memory.projects import move_conversation
from conversations.models import Conversation
from conversations.operations.queue import unseen_replies
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Moment, Page, Pager, Shape, optional
from ragchat.base.errors import Refusal

api = Section("Conversations")
_ONE = "conversations/<uuid:conversation_id>/"


class LimitForm(Form):
    limited_to = serializers.ListField(
        child=serializers.UUIDField(), max_length=conversations.MOST_CHOSEN, required=False
    )


class StartForm(LimitForm):
    title = CleanText(max_length=MAX_TITLE_LENGTH, allow_blank=True, allow_null=True, default="")
    temporary = serializers.BooleanField(default=False)
    project = serializers.UUIDField(allow_null=True, default=None)
    assistant = serializers.UUIDField(allow_null=True, default=None)


class ChangeForm(LimitForm):
    title = CleanText(max_length=MAX_TITLE_LENGTH, required=False)
    project = serializers.UUIDField(allow_null=True, required=False)
    assistant = serializers.UUIDField(allow_null=True, required=False)
    pinned = serializers.BooleanField(required=False)


class ListForm(Form):
    project = serializers.UUIDField(required=False)
    pinned = serializers.BooleanField(required=False)


class SearchForm(Form):
    q = CleanText(max_length=200)
    start = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class ConversationShape(Shape):
    id: UUID
    title: str
    project: UUID | None
    assistant: UUID
    temporary: bool
    pinned: bool
    limited_to: list[UUID]
    """The documents and collections that it searches; empty for all"""
    created_at: Moment
    updated_at: Moment
    new_reply: bool = optional()
    """In a list: whether staff have replied in it since its turns were last listed"""


class MatchShape(Shape):
    conversation: UUID
    title: str
    turn: UUID | None
    """Null, as is the role, for an empty conversation that is found by its title"""
    role: TurnRole | None
    off_branch: bool
    snippet: str
    created_at: datetime


class AssistantShape(Shape):
    id: UUID
    name: str
    model: str
    """Its name under /v1/"""
    description: str
    default: bool
    general_knowledge: bool
    starters: list[str]


@api.route("GET", "conversations/")
def list_conversations(user: User, query: ListForm, pager: Pager) -> Page[ConversationShape]:
    """List your conversations, the latest first."""
    found = Conversation.objects.visible_to(user).filter(**query.read())
    page = pager.page(found, "-updated_at", _describe)
    unseen = unseen_replies(user).filter(sent__question__off_branch=False)
    replied = set(unseen.values_list("sent__answer__conversation", flat=True))
    for each in page.results:
        each.new_reply = each.id in replied
    return page


@api.route("POST", "conversations/")
def start_conversation(user: User, body: StartForm) -> Created[ConversationShape]:
    """Start a conversation."""
    form = body.read()
    project = find_project(user, form["project"])
    assistant = find_assistant(form["assistant"]) if form["assistant"] else None
    conversation = conversations.start_conversation(
        user, form["title"] or "", form["temporary"], project, assistant, form.get("limited_to", ())
    )
    return _describe(conversation), 201


@api.route("GET", _ONE)
def get_conversation(user: User, conversation_id: UUID) -> ConversationShape:
    """Read a conversation."""
    return _describe(find_conversation(user, conversation_id))


@api.route("PATCH", _ONE)
def change_conversation(user: User, conversation_id: UUID, body: ChangeForm) -> ConversationShape:
    """Change a conversation."""
    conversation, form = find_conversation(user, conversation_id), body.read()
    if not form:
        raise Refusal("Send a title, a project, an assistant, pinned or limited_to.")
    if "limited_to" in form:
        conversations.limit_conversation(conversation, form["limited_to"])
    if "assistant" in form:
        conversations.switch_assistant(conversation, find_assistant(form["assistant"]))
    if "project" in form:
        move_conversation(conversation, find_project(user, form["project"]))
    if "pinned" in form:
        conversations.pin_conversation(conversation, form["pinned"])
    if "title" in form:
        conversations.rename_conversation(conversation, form["title"])
    return _describe(conversation)


@api.route("DELETE", _ONE)
def erase_conversation(user: User, conversation_id: UUID, preview: Preview) -> Erased:
    """Erase a conversation."""
    return erased(find_conversation(user, conversation_id), user, preview)


@api.route("GET", "conversations/search/")
def search_conversations(request: Request, user: User, query: SearchForm) -> Page[MatchShape]:
    """Find your conversations and turns that hold every word, 50 at a time."""
    form = query.read()
    matches, has_more = search_own_chats(user, form["q"], form["start"])
    after = replace_query_param(request.build_absolute_uri(), "start", form["start"] + len(matches))
    return Page(
        results=[MatchShape.of(match) for match in matches], next=after if has_more else None
    )


@api.route("GET", "assistants/")
def list_assistants(user: User) -> Page[AssistantShape]:
    """List the assistants that you are offered."""
    results = [
        AssistantShape.of(
            each, model=each.slug, default=each.is_default, starters=starters_for(user, each)
        )
        for each in assistants_for(user)
    ]
    return Page(results=results, next=None)


def _describe(conversation: Conversation) -> ConversationShape:
    assistant = conversation.assistant_id or DEFAULT_ASSISTANT_ID
    return ConversationShape.of(conversation, project=conversation.project_id, assistant=assistant)
