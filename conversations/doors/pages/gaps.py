"""Where staff see what the documents could not answer."""

from itertools import dropwhile
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from conversations.doors.rest.gaps import describe_sent
from conversations.operations.gaps import count_gaps, mark_handled, sent_questions
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User


@page_for(Role.STAFF)
def gaps(request: HttpRequest, user: User) -> HttpResponse:
    by = "day" if request.GET.get("by") == "day" else "week"
    handled = request.GET.get("handled") == "true"
    since_first = list(dropwhile(lambda period: not period.questions, reversed(count_gaps(by))))
    page = Paginator(sent_questions().filter(handled=handled), 50).get_page(request.GET.get("page"))
    context = {
        "by": by,
        "periods": since_first[::-1],
        "most": max((period.questions for period in since_first), default=0),
        "handled": handled,
        "page": page,
        "questions": [describe_sent(sent) for sent in page],
    }
    return render(request, "conversations/gaps.html", context)


@require_POST
@page_for(Role.STAFF)
def mark(request: HttpRequest, user: User, sent_id: UUID) -> HttpResponse:
    if sent := sent_questions().filter(pk=sent_id).first():
        mark_handled(sent, request.POST.get("handled") == "true", user)
    else:
        messages.info(request, "That question has been taken back.")
    return redirect(reverse("gaps", query=request.GET, fragment="sent"))
