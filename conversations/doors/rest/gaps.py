"""The REST routes for coverage gaps, and for the queue of what people send to staff."""

from datetime import date
from typing import Annotated
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers

from conversations.models import SentQuestion
from conversations.operations import gaps, queue
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Form, Page, Pager, Shape, optional
from ragchat.base.errors import Refusal

api = Section("Gaps")


class CountsForm(Form):
    by = serializers.ChoiceField(list(gaps.LENGTHS), default="week")


class MarkForm(Form):
    handled = serializers.BooleanField(required=False)
    reply = CleanText(max_length=queue.MAX_REPLY_LENGTH, required=False)


class GapCountShape(Shape):
    start: date
    questions: int
    declined: int


class ReportShape(Shape):
    answer: str
    comment: str
    document_id: UUID | None


class SentQuestionShape(Shape):
    id: UUID
    text: str
    sent_on: date
    handled: bool
    report: ReportShape | None
    """Null for a question that was declined"""
    reply: str
    group: UUID = optional()
    """In a list of open ones: the same for those that ask alike"""


@api.route("GET", "gaps/", Role.STAFF)
def count_gaps(query: CountsForm) -> Page[GapCountShape]:
    """Count questions and declines in the last 12 days or weeks."""
    periods = gaps.count_gaps(query.read()["by"])
    return Page(results=[GapCountShape.of(period) for period in periods], next=None)


@api.route("GET", "gaps/questions/", Role.STAFF)
def list_sent_questions(
    handled: Annotated[bool, "List the handled ones"], pager: Pager
) -> Page[SentQuestionShape]:
    """List the questions that were sent to staff."""
    # A cursor spells out the field that it is ordered by, so that must not be the time.
    sent = queue.sent_questions().filter(handled=handled)
    page = pager.page(sent, "id", describe_sent)
    groups = [] if handled else queue.like_ones_together(list(sent))
    firsts = {each.pk: group[0].pk for group in groups for each in group}
    for each in page.results if groups else ():
        each.group = firsts.get(each.id, each.id)
    return page


@api.route("PATCH", "gaps/questions/<uuid:sent_id>/", Role.STAFF)
def mark_question(user: User, sent_id: UUID, body: MarkForm) -> SentQuestionShape:
    """Reply to a question or report, mark it as handled, or reopen it."""
    get_object_or_404(SentQuestion, pk=sent_id)
    if not (form := body.read()):
        raise Refusal("Send a reply, or handled.")
    if "reply" in form:
        queue.reply_to([sent_id], form["reply"], user)
    if "handled" in form:
        queue.mark_handled([sent_id], form["handled"], user)
    return describe_sent(get_object_or_404(queue.sent_questions(), pk=sent_id))


def describe_sent(sent: SentQuestion) -> SentQuestionShape:
    """All that staff may see. The time of day is left out, since it could tell who asked."""
    day = timezone.localdate(sent.created_at)
    report, reply = getattr(sent, "report", None), sent.reply.text if hasattr(sent, "reply") else ""
    text = queue.question_of(sent)
    return SentQuestionShape.of(sent, text=text, sent_on=day, report=report, reply=reply)
