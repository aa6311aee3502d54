"""Where staff keep questions as checks, and see what broke."""

from collections import Counter
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from conversations.doors.pages.gaps import sent_among
from conversations.doors.rest.checks import describe_check
from conversations.evaluation import checks
from conversations.models import AnswerCheck
from conversations.operations.queue import question_of
from knowledge.models import Document
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.page_fields import Named, Words
from ragchat.base.errors import Refusal

_WORST_FIRST = ("broke", "failed", "waiting", "passed")


class CheckForm(forms.Form):
    question = Words(max_length=checks.MAX_QUESTION_LENGTH)
    words = Words(
        2, label="Words that the answer must hold", required=False, help_text="A phrase a line."
    )
    document = Named(
        Document.objects.filter(removed=False).select_related("collection").order_by("filename"),
        "{0.filename} ({0.collection.name})",
        label="Document that it must cite",
        empty_label="Any",
    )


@page_for(Role.STAFF)
def listing(request: HttpRequest, user: User) -> HttpResponse:
    asked = [question_of(each) for each in sent_among(request.GET.getlist("sent"))]
    form = CheckForm(request.POST or None, initial={"question": "".join(asked[:1])})
    if form.is_valid():
        try:
            given = form.cleaned_data
            checks.keep_check(
                given["question"], given["words"].splitlines(), given["document"], user
            )
            return redirect("checks")
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
    setup, kept = checks.current_setup(), AnswerCheck.objects.select_related("document")
    rows = [(describe_check(each, setup), each.document) for each in kept.order_by("-created_at")]
    rows.sort(key=lambda row: _WORST_FIRST.index(row[0].status))
    context = {"form": form, "rows": rows, "counts": dict(Counter(row[0].status for row in rows))}
    context["is_adding"] = bool(asked or form.errors or not rows)
    return render(request, "conversations/checks.html", context, status=400 if form.errors else 200)


@require_POST
@page_for(Role.STAFF)
def run(request: HttpRequest, user: User) -> HttpResponse:
    checks.run_all_again()
    return redirect("checks")


@require_POST
@page_for(Role.STAFF)
def delete(request: HttpRequest, user: User, check_id: UUID) -> HttpResponse:
    checks.delete_check(AnswerCheck(pk=check_id), user)
    return redirect("checks")
