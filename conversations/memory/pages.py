from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from conversations.governance.wording import current_wording
from conversations.memory.facts import MAX_FACT_LENGTH
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User


@page_for(Role.MEMBER)
def memory(request: HttpRequest, user: User) -> HttpResponse:
    context = {"max_fact_length": MAX_FACT_LENGTH, "wording": current_wording()}
    return render(request, "memory/memory.html", context)
