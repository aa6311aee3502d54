"""The People page's forms for groups."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from ragchat.accounts import groups
from ragchat.accounts.authentication import page_for
from ragchat.accounts.forms import GroupForm
from ragchat.accounts.models import Group, Role, User
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line


@require_POST
@page_for(Role.ADMIN)
def create_group(request: HttpRequest, admin: User) -> HttpResponse:
    form = GroupForm(request.POST)
    try:
        if not form.is_valid():
            raise Refusal("Give the group a name of up to 100 characters.")
        return _back_to(groups.create_group(form.cleaned_data["name"], admin))
    except Refusal as refusal:
        messages.error(request, refusal.detail)
        return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def delete_group(request: HttpRequest, admin: User, group_id: UUID) -> HttpResponse:
    groups.delete_group(get_object_or_404(Group, pk=group_id), admin)
    messages.success(request, "The group is deleted.")
    return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def add_member(request: HttpRequest, admin: User, group_id: UUID) -> HttpResponse:
    group = get_object_or_404(Group, pk=group_id)
    username = User.normalize_username(clean_line(request.POST.get("username", "")))
    try:
        groups.add_member(group, User.objects.get_by_natural_key(username), admin)
    except User.DoesNotExist:
        messages.error(request, "Nobody has that username.")
    return _back_to(group)


@require_POST
@page_for(Role.ADMIN)
def remove_member(request: HttpRequest, admin: User, group_id: UUID, user_id: UUID) -> HttpResponse:
    group = get_object_or_404(Group, pk=group_id)
    groups.remove_member(group, get_object_or_404(User, pk=user_id), admin)
    return _back_to(group)


def _back_to(group: Group) -> HttpResponse:
    return redirect(reverse("people", query={"group": str(group.pk)}))
