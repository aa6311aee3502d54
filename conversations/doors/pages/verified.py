"""Where staff write verified answers."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from conversations.doors.pages.gaps import sent_among
from conversations.evaluation.checks import keep_check
from conversations.models import SentQuestion
from conversations.operations import queue
from knowledge.library import verified
from knowledge.library.verified import possible_bases, verified_answers, verify
from knowledge.models import Collection, Document, VerifiedAnswer
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.page_fields import Named, Words
from ragchat.accounts.posted_forms import CHANGED_MEANWHILE, is_stale
from ragchat.base.errors import Refusal

_REPLY = "Thank you. We have written a verified answer to this, so please ask again."


class VerifyForm(forms.Form):
    question = Words(
        max_length=verified.MAX_QUESTION_LENGTH,
        help_text="Word it to stand alone. Its readers see it, so leave out anything personal.",
    )
    answer = Words(5, max_length=verified.MAX_ANSWER_LENGTH)
    based_on = Named(
        possible_bases().select_related("collection"),
        "{0.filename} ({0.collection.name})",
        empty_label="No document",
        help_text="Only that document’s readers get this answer. If the document changes, expires "
        "or goes, the answer stops and returns to the queue.",
    )
    collection = Named(
        Collection.objects.order_by("name"),
        "{0.name}",
        empty_label="That of its document, or the default",
    )
    keep = forms.BooleanField(label="Keep the question as a check", required=False, initial=True)
    reply = Words(
        2,
        required=False,
        max_length=queue.MAX_REPLY_LENGTH,
        initial=_REPLY,
        help_text="It goes to whoever asked, whatever they may read. Empty, nothing is sent.",
    )


@page_for(Role.STAFF)
def listing(request: HttpRequest, user: User) -> HttpResponse:
    rows = verified_answers().select_related("document__collection").order_by("-verified_at", "pk")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    return render(request, "conversations/verified.html", {"page": page})


@page_for(Role.STAFF)
def write(request: HttpRequest, user: User, document_id: UUID | None = None) -> HttpResponse:
    old = get_object_or_404(verified_answers(), pk=document_id) if document_id else None
    sent = sent_among(request.GET.getlist("sent"))
    old = old or next((each for each in map(_reported, sent) if each), None)
    form = VerifyForm(request.POST or None, initial=_initial(old, sent))
    for name in ["keep"] * bool(old) + ["reply"] * (not sent):
        del form.fields[name]
    if old and is_stale(request, old.pk):
        form.add_error(None, CHANGED_MEANWHILE)
    if form.is_valid():
        try:
            # One that was reported may have been right, but given for another question.
            is_new = not document_id and "question" in form.changed_data
            _save(form.cleaned_data, user, None if is_new else old, sent)
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            messages.success(request, "The answer is verified.")
            return redirect("gaps" if sent else "verified")
    context = {"form": form, "old": old, "sent": sent}
    return render(request, "conversations/verify.html", context, status=400 if form.errors else 200)


def _reported(sent: SentQuestion) -> VerifiedAnswer | None:
    """A report on a verified answer is put right in that answer."""
    about = sent.report.document_id if hasattr(sent, "report") else None
    return verified_answers().filter(pk=about).first() if about else None


def _initial(old: VerifiedAnswer | None, sent: list[SentQuestion]) -> dict[str, object]:
    if old:
        kept = {name: getattr(old, name) for name in ("question", "answer", "based_on")}
        return kept | {"collection": old.document.collection_id}
    about = (each.report.document for each in sent if hasattr(each, "report"))
    question = queue.question_of(sent[0])[: verified.MAX_QUESTION_LENGTH] if sent else ""
    return {"question": question, "based_on": next(filter(None, about), None)}


def _save(
    form: dict[str, Any], user: User, old: VerifiedAnswer | None, sent: list[SentQuestion]
) -> None:
    place = form["collection"] and form["collection"].pk
    pk = verify(form["question"], form["answer"], user, form["based_on"], place, old)
    if form.get("keep"):
        keep_check(form["question"], [], Document.objects.get(pk=pk), user)
    if form.get("reply"):
        queue.reply_to([each.pk for each in sent], form["reply"], user)
    queue.mark_handled([each.pk for each in sent], True, user)
