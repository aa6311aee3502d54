"""The REST routes for the questions that staff keep as checks."""

from functools import partial
from typing import Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from conversations.evaluation import checks
from conversations.models import AnswerCheck
from knowledge.models import Document
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Created, Form, Moment, Page, Pager, Shape

api = Section("Gaps")


class CheckForm(Form):
    question = CleanText(max_length=checks.MAX_QUESTION_LENGTH)
    words = serializers.ListField(child=CleanText(), default=list)
    document = serializers.PrimaryKeyRelatedField(
        queryset=Document.objects.all(),
        pk_field=serializers.UUIDField(),
        allow_null=True,
        default=None,
    )


class CheckShape(Shape):
    id: UUID
    question: str
    words: list[str]
    document_id: UUID | None
    status: Literal["waiting", "passed", "failed", "broke"]
    """One that broke has passed before"""
    problem: str
    checked_at: Moment | None
    passed_at: Moment | None


@api.route("GET", "checks/", Role.STAFF)
def list_checks(pager: Pager) -> Page[CheckShape]:
    """List the checks, with how each last did."""
    describe = partial(describe_check, setup=checks.current_setup())
    return pager.page(AnswerCheck.objects.all(), "-created_at", describe)


@api.route("POST", "checks/", Role.STAFF)
def keep_check(user: User, body: CheckForm) -> Created[CheckShape]:
    """Keep a question, with the words or the source that its answer must have."""
    return describe_check(checks.keep_check(**body.read(), actor=user), checks.current_setup()), 201


@api.route("POST", "checks/run/", Role.STAFF)
def run_checks() -> None:
    """Run every check, in the background."""
    checks.run_all_again()


@api.route("DELETE", "checks/<uuid:check_id>/", Role.STAFF)
def delete_check(user: User, check_id: UUID) -> None:
    """Delete a check."""
    checks.delete_check(get_object_or_404(AnswerCheck, pk=check_id), user)


def describe_check(check: AnswerCheck, setup: str) -> CheckShape:
    outcome = "passed" if not check.problem else "broke" if check.passed_at else "failed"
    return CheckShape.of(check, status=outcome if check.setup == setup else "waiting")
