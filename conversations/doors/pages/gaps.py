"""Where staff work through what people sent them, and see how often nothing was found."""

from itertools import dropwhile

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from conversations.models import SentQuestion
from conversations.operations import queue
from conversations.operations.gaps import count_gaps
from knowledge.library.verified import verified_answers
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.page_fields import Words, ids_in


class HandlingForm(forms.Form):
    reply = Words(required=False, max_length=queue.MAX_REPLY_LENGTH)


def sent_among(ids: list[str]) -> list[SentQuestion]:
    """Any of them may have been taken back meanwhile."""
    return list(queue.sent_questions().filter(pk__in=ids_in(ids)))


@page_for(Role.STAFF)
def gaps(request: HttpRequest, user: User) -> HttpResponse:
    by = "day" if request.GET.get("by") == "day" else "week"
    handled = request.GET.get("handled") == "true"
    since_first = list(dropwhile(lambda period: not period.questions, reversed(count_gaps(by))))
    sent = queue.sent_questions().filter(handled=handled)
    rows = sent if handled else queue.like_ones_together(list(sent))
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    context = {
        "by": by,
        "periods": since_first[::-1],
        "most": max((period.questions for period in since_first), default=0),
        "handled": handled,
        "page": page,
        "groups": [[each] for each in page] if handled else page,
        "lapsed": [] if handled else verified_answers().lapsed().order_by("question"),
        "max_reply": queue.MAX_REPLY_LENGTH,
    }
    return render(request, "conversations/gaps.html", context)


@require_POST
@page_for(Role.STAFF)
def handle(request: HttpRequest, user: User) -> HttpResponse:
    form, ids = (
        HandlingForm(request.POST),
        [each.pk for each in sent_among(request.POST.getlist("sent"))],
    )
    if not ids:
        messages.info(request, "Nothing was chosen, or it has been taken back.")
    elif "verify" in request.POST:
        return redirect(reverse("verify", query={"sent": list(map(str, ids))}))
    elif "handled" in request.POST:
        queue.mark_handled(ids, request.POST["handled"] == "true", user)
    elif form.is_valid() and form.cleaned_data["reply"]:
        count = queue.reply_to(ids, form.cleaned_data["reply"], user)
        messages.success(request, "Your reply was sent" + f" {count} times" * (count > 1) + ".")
    else:
        messages.error(request, f"Write a reply, of up to {queue.MAX_REPLY_LENGTH:,} characters.")
    return redirect(reverse("gaps", query=request.GET))
