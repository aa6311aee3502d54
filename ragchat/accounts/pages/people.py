"""Where admins invite people and set their roles."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ragchat.accounts import groups, invitations, second_factors, sessions, users
from ragchat.accounts.authentication import page_for
from ragchat.accounts.forms import AccessForm, GroupForm, InviteForm
from ragchat.accounts.models import Admission, Applicant, FactorRule, Group, Role, User
from ragchat.accounts.pages.links import public_link
from ragchat.accounts.posted_forms import lasts_at, only_changed
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line


@page_for(Role.ADMIN)
def people(request: HttpRequest, admin: User) -> HttpResponse:
    form = InviteForm(request.POST or None)
    link = ""
    if form.is_valid():
        path = reverse("join", args=[invitations.invite(form.cleaned_data["role"], admin)])
        link = public_link(request, path)
        lasts_at(request, reverse("people"))
    everyone = User.objects.order_by("username")
    applicants = Applicant.objects.order_by("refused", "-asked_at", "pk")
    # Those whose mail is in trouble come first.
    invited = invitations.open_invitations().select_related("letter")
    invited = invited.order_by(F("letter__problem").desc(nulls_last=True), "email", "expires_at")
    context = {
        "form": form,
        "new_link": link,
        "roles": Role.choices,
        "people": Paginator(everyone.select_related("second_factor"), 100).get_page(
            request.GET.get("page")
        ),
        "usernames": everyone.values_list("username", flat=True),
        "groups": Group.objects.prefetch_related(Prefetch("members", everyone), "collections"),
        "invitations": Paginator(invited, 20).get_page(request.GET.get("invited")),
        "sso": "" if settings.OIDC_LINKED_ONLY else settings.OIDC_NAME,
        "applicants": Paginator(applicants, 50).get_page(request.GET.get("asked")),
        "admissions": Admission.objects.order_by("domain"),
        "factor_rules": FactorRule.Of.choices,
        "factor_rule": second_factors.required_of(),
        "groups_provider": settings.OIDC_GROUPS_CLAIM and settings.OIDC_NAME,
        "roles_provider": settings.OIDC_ROLES_CLAIM and settings.OIDC_NAME,
    }
    return render(request, "accounts/people.html", context)


@require_POST
@page_for(Role.ADMIN)
def change_access(request: HttpRequest, admin: User, user_id: UUID) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    form = AccessForm(request.POST)
    try:
        if not form.is_valid():
            raise Refusal("Choose member, staff or admin.")
        access: dict[str, Any] = {"role": user.role, "active": user.is_active}
        access |= only_changed(request, form.cleaned_data)
        users.change_access(user, actor=admin, **access)
    except Refusal as refusal:
        messages.error(request, refusal.detail)
        return redirect("people")
    if user == admin and not access["active"]:
        sessions.sign_out(request)
        return redirect("sign-in")
    messages.success(request, "Saved.")
    return redirect("chat" if user == admin else "people")


@require_POST
@page_for(Role.ADMIN)
def withdraw_invitation(request: HttpRequest, admin: User, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(invitations.open_invitations(), pk=invitation_id)
    invitations.withdraw_invitation(invitation, admin)
    messages.success(request, "The invitation is withdrawn.")
    return redirect("people")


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
