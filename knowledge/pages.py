from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from knowledge.parsers import EXTENSIONS, MAX_FILE_BYTES
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User


@page_for(Role.STAFF)
def documents(request: HttpRequest, user: User) -> HttpResponse:
    context = {"extensions": sorted(EXTENSIONS), "max_file_bytes": MAX_FILE_BYTES}
    return render(request, "knowledge/documents.html", context)
