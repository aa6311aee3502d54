"""Where an admin invites people by mail: one, or all those in a file."""

from dataclasses import astuple

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from conversations.operations.roster import MOST_PEOPLE, read_roster
from ragchat.accounts.authentication import page_for
from ragchat.accounts.invitations import Invitee, addresses_in_use, invite_by_mail
from ragchat.accounts.mail_forms import MailedInviteForm
from ragchat.accounts.mail_server import mail_server
from ragchat.accounts.models import Role, User
from ragchat.base.errors import Refusal

_PREVIEW_SECONDS = 86400


class RosterForm(forms.Form):
    file = forms.FileField(
        label="CSV file",
        help_text=f"Up to {MOST_PEOPLE:,} people. Nothing is sent until you have seen the preview.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
    )


@page_for(Role.ADMIN)
def invite(request: HttpRequest, admin: User) -> HttpResponse:
    form = MailedInviteForm(request.POST or None)
    if form.is_valid():
        invitee = Invitee(form.cleaned_data["address"], form.cleaned_data["role"], [])
        if why := addresses_in_use().get(invitee.address):
            form.add_error("address", why)
        else:
            return _send(request, admin, [invitee])
    return _show(request, form=form)


@require_POST
@page_for(Role.ADMIN)
def preview(request: HttpRequest, admin: User) -> HttpResponse:
    form = RosterForm(request.POST, request.FILES)
    if form.is_valid():
        try:
            roster = read_roster(form.cleaned_data["file"].read())
        except Refusal as refusal:
            form.add_error("file", refusal.detail)
        else:
            shown = [astuple(entry.invitee) for entry in roster.entries]
            context = {
                "roster": roster,
                "admins": sum(entry.invitee.role == Role.ADMIN for entry in roster.entries),
                "shown": signing.dumps(shown, salt=_salt(admin), compress=True),
            }
            return render(request, "accounts/invite_preview.html", context)
    return _show(request, roster_form=form)


@require_POST
@page_for(Role.ADMIN)
def send(request: HttpRequest, admin: User) -> HttpResponse:
    """The page carries what it showed, so the file is never stored."""
    try:
        shown = signing.loads(
            request.POST.get("shown", ""), salt=_salt(admin), max_age=_PREVIEW_SECONDS
        )
    except signing.BadSignature:
        raise Refusal("That preview has expired. Choose the file again.") from None
    return _send(request, admin, [Invitee(*each) for each in shown])


def _send(request: HttpRequest, admin: User, invitees: list[Invitee]) -> HttpResponse:
    count = invite_by_mail(invitees, admin)
    said = f"{count:,} invitation{pluralize(count, ' is,s are')} being sent."
    if skipped := len(invitees) - count:
        said += f" Left out, as they have been invited or have joined since: {skipped:,}."
    messages.success(request, said)
    return redirect("people")


def _salt(admin: User) -> str:
    return f"invitations {admin.pk}"


def _show(request: HttpRequest, **context: object) -> HttpResponse:
    defaults = {"form": MailedInviteForm(), "roster_form": RosterForm(), "has_mail": mail_server()}
    return render(request, "accounts/invite.html", defaults | context)
