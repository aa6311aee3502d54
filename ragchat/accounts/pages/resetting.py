"""Asking for a reset link, and using one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters

from ragchat.accounts import resets
from ragchat.accounts.account_links import find_link
from ragchat.accounts.forms import NewPasswordForm
from ragchat.accounts.mail_forms import AddressForm
from ragchat.accounts.mail_server import mail_server
from ragchat.accounts.models import Letter
from ragchat.accounts.pages.forms import render_form
from ragchat.base.errors import RateLimited, Refusal


def forgot(request: HttpRequest) -> HttpResponse:
    form, has_mail = AddressForm(request.POST or None), bool(mail_server())
    retry_after = 0
    if has_mail and form.is_valid():
        try:
            resets.ask_for_reset(form.cleaned_data["address"], request.META.get("REMOTE_ADDR", ""))
        except RateLimited as refusal:
            form.add_error(None, refusal.detail)
            retry_after = refusal.retry_after
    context = {"form": form, "has_mail": has_mail, "asked": form.is_valid()}
    return render_form(request, "accounts/forgot.html", context, retry_after)


@sensitive_post_parameters()
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(Letter.Kind.RESET, secret)
    if link is None or resets.why_no_reset(link.owner):
        return render(request, "accounts/reset.html", status=404)
    form = NewPasswordForm(request.POST or None)
    if form.is_valid():
        try:
            resets.reset_password(link.owner, secret, form.cleaned_data["password"])
        except Refusal as refusal:
            form.add_error("password", refusal.detail)
    context = {"form": form, "username": link.owner.username, "done": form.is_valid()}
    return render(request, "accounts/reset.html", context)
