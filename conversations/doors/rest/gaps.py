"""The REST routes for coverage gaps."""

from datetime import date
from typing import Annotated
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers

from conversations.models import SentQuestion
from conversations.operations import gaps
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import Form, Page, Pager, Shape

api = Section("Gaps")


class CountsForm(Form):
    by = serializers.ChoiceField(list(gaps.LENGTHS), default="week")


class MarkForm(Form):
    handled = serializers.BooleanField()


class GapCountShape(Shape):
    start: date
    questions: int
    declined: int


class SentQuestionShape(Shape):
    id: UUID
    text: str
    sent_on: date
    handled: bool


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
    return pager.page(gaps.sent_questions().filter(handled=handled), "id", describe_sent)


@api.route("PATCH", "gaps/questions/<uuid:sent_id>/", Role.STAFF)
def mark_question(user: User, sent_id: UUID, body: MarkForm) -> SentQuestionShape:
    """Mark a question as handled, or reopen it."""
    sent = get_object_or_404(gaps.sent_questions(), pk=sent_id)
    gaps.mark_handled(sent, body.read()["handled"], user)
    return describe_sent(sent)


def describe_sent(sent: SentQuestion) -> SentQuestionShape:
    """All that staff may see. The time of day is left out, since it could tell who asked."""
    day = timezone.localdate(sent.created_at)
    return SentQuestionShape.of(sent, text=sent.question.content, sent_on=day)
