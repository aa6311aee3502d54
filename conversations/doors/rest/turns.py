"""The REST routes for the turns of a conversation."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated
from uuid import UUID

from asgiref.sync import async_to_sync
from django.shortcuts import get_object_or_404
from pydantic import ConfigDict
from rest_framework import serializers
from rest_framework.request import Request

from conversations.answering import running
from conversations.answering.questions import show_turn
from conversations.answering.store import fail_abandoned
from conversations.answering.tools.steps import decide
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.doors.shapes import RatingShape, TurnShape, describe_turn, describe_turns
from conversations.governance.erasure.targets import AllTurns
from conversations.history.conversations import find_conversation
from conversations.history.standing import withheld_among
from conversations.history.tree import turns_among, versions_of
from conversations.models import Trace, Turn, UsedTurn
from conversations.operations import queue
from conversations.operations.ratings import MAX_COMMENT_LENGTH, find_rating, rate
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Page, Shape, page_from
from ragchat.base.threads import release_connection

api = Section("Turns", "api/v1/conversations/<uuid:conversation_id>/")
_ONE = "turns/<uuid:turn_id>/"
Html = Annotated[bool, "Also give each answer as sanitised HTML"]


class AskForm(Form):
    content = CleanText(allow_blank=True)  # `store_question` judges it, the same for every door
    client_id = CleanText(allow_blank=True, allow_null=True, default="")


class TurnsPageForm(Form):
    start = serializers.IntegerField(min_value=0, max_value=10**9, default=0)
    latest = serializers.BooleanField(default=False)


class DecisionForm(Form):
    step = serializers.IntegerField(min_value=1, max_value=1000)
    approve = serializers.BooleanField()


class RatingForm(Form):
    helpful = serializers.BooleanField()
    comment = CleanText(max_length=MAX_COMMENT_LENGTH, allow_blank=True, required=False)


class ReportForm(Form):
    question = CleanText(max_length=queue.MAX_REPORT_LENGTH)
    answer = CleanText(max_length=queue.MAX_REPORT_LENGTH, allow_blank=True, default="")
    comment = CleanText(max_length=MAX_COMMENT_LENGTH, allow_blank=True, default="")
    document = serializers.UUIDField(allow_null=True, default=None)


class TraceShape(Shape):
    """Its other fields are scores, token counts and stage times, and may change."""

    model_config = ConfigDict(extra="allow")
    query: str


class SentShape(Shape):
    sent_to_team: bool


@api.route("POST", "turns/")
def ask(user: User, conversation_id: UUID, body: AskForm, html: Html) -> Created[TurnShape]:
    """Ask, and wait for the answer: read its status. 409 while another streams."""
    find_conversation(user, conversation_id)
    begin = partial(running.ask, user, conversation_id, *_question(body))
    return _answer(conversation_id, begin, html)


@api.route("GET", "turns/")
def list_turns(
    request: Request, user: User, conversation_id: UUID, query: TurnsPageForm, html: Html
) -> Page[TurnShape]:
    """List the turns of the current branch, oldest first. With `latest`, the last page is first."""
    conversation, form = find_conversation(user, conversation_id), query.read()
    fail_abandoned(conversation.turns.all())
    branch = conversation.turns.filter(off_branch=False).values_list("pk", flat=True)
    in_order = branch.order_by("-number" if form["latest"] else "number")
    ids, after = page_from(request, in_order, form["start"])
    turns = turns_among(ids)
    results, versions = describe_turns(turns, html), versions_of(conversation, turns)
    for turn in results:
        if turn.id in versions:
            turn.versions = versions[turn.id]
    if replied := [turn.parent for turn in results if turn.reply]:
        queue.unseen_replies(user).filter(sent__question__in=replied).update(seen=True)
    return Page(results=results, next=after)


@api.route("DELETE", "turns/")
def erase_turns(user: User, conversation_id: UUID, preview: Preview) -> Erased:
    """Erase every turn of a conversation."""
    return erased(AllTurns(find_conversation(user, conversation_id)), user, preview)


@api.route("POST", "stop/")
def stop_answer(user: User, conversation_id: UUID) -> None:
    """Stop the answer under way."""
    async_to_sync(running.stop)(find_conversation(user, conversation_id).pk)


@api.route("DELETE", _ONE)
def erase_turn(user: User, conversation_id: UUID, turn_id: UUID, preview: Preview) -> Erased:
    """Erase an answer, or a question with its answers."""
    turns = find_conversation(user, conversation_id).turns
    return erased(get_object_or_404(turns, pk=turn_id), user, preview)


@api.route("POST", _ONE + "retry/")
def retry_answer(
    user: User, conversation_id: UUID, turn_id: UUID, html: Html
) -> Created[TurnShape]:
    """Answer a question again."""
    return _answer(conversation_id, partial(running.retry, user, conversation_id, turn_id), html)


@api.route("POST", _ONE + "edit/")
def edit_question(
    user: User, conversation_id: UUID, turn_id: UUID, body: AskForm, html: Html
) -> Created[TurnShape]:
    """Ask in place of a question, on a new branch."""
    find_conversation(user, conversation_id)
    begin = partial(running.edit, user, conversation_id, turn_id, *_question(body))
    return _answer(conversation_id, begin, html)


@api.route("POST", _ONE + "show/")
def show_branch(user: User, conversation_id: UUID, turn_id: UUID) -> None:
    """Move to a branch with this turn."""
    show_turn(user, conversation_id, turn_id)


@api.route("GET", _ONE + "trace/")
def get_trace(user: User, conversation_id: UUID, turn_id: UUID) -> TraceShape:
    """See how an answer came about."""
    conversation = find_conversation(user, conversation_id)
    trace = get_object_or_404(Trace, answer=turn_id, answer__conversation=conversation)
    drawn_on = [turn_id, *UsedTurn.objects.filter(answer=turn_id).values_list("turn", flat=True)]
    query = "" if withheld_among(user.pk, drawn_on) else trace.query  # it may borrow their words
    return TraceShape(query=query, **trace.figures)


@api.route("POST", _ONE + "approval/")
def decide_step(user: User, conversation_id: UUID, turn_id: UUID, body: DecisionForm) -> None:
    """Allow or deny a tool's call."""
    conversation, form = find_conversation(user, conversation_id), body.read()
    decide(conversation, turn_id, form["step"], form["approve"])


@api.route("PUT", _ONE + "rating/")
def rate_answer(user: User, conversation_id: UUID, turn_id: UUID, body: RatingForm) -> RatingShape:
    """Rate an answer."""
    find_conversation(user, conversation_id)
    return RatingShape.of(rate(user, conversation_id, turn_id, **body.read()))


@api.route("DELETE", _ONE + "rating/")
def erase_rating(user: User, conversation_id: UUID, turn_id: UUID, preview: Preview) -> Erased:
    """Erase a rating."""
    return erased(find_rating(user, conversation_id, turn_id), user, preview)


@api.route("POST", _ONE + "send/")
def send_question(user: User, conversation_id: UUID, turn_id: UUID) -> SentShape:
    """Let staff read the question of a declined answer."""
    queue.send_question(user, conversation_id, turn_id)
    return SentShape(sent_to_team=True)


@api.route("POST", _ONE + "report/")
def report_answer(user: User, conversation_id: UUID, turn_id: UUID, body: ReportForm) -> SentShape:
    """Report an answer. Staff get these words and no others."""
    find_conversation(user, conversation_id)
    queue.report_answer(user, conversation_id, turn_id, **body.read())
    return SentShape(sent_to_team=True)


@api.route("DELETE", _ONE + "send/")
def take_question_back(
    user: User, conversation_id: UUID, turn_id: UUID, preview: Preview
) -> Erased:
    """Erase a question or report from staff's queue, with any reply."""
    return erased(queue.find_sent(user, conversation_id, turn_id), user, preview)


def _question(body: AskForm) -> tuple[str, str]:
    form = body.read()
    return form["content"], form["client_id"] or ""


def _answer(
    conversation_id: UUID, begin: Callable[[], Awaitable[UUID]], html: bool
) -> Created[TurnShape]:
    async def ended() -> Turn:
        return await running.ended_answer(conversation_id, await begin())

    # Under ASGI this thread is the request's own, so waiting here holds nothing shared.
    release_connection()
    return describe_turn(async_to_sync(ended)(), html), 201
