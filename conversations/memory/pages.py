from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User


@page_for(Role.MEMBER)
def memory(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "memory/memory.html")
