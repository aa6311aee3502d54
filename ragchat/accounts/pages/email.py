"""A person's own address and notices."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from ragchat.accounts import addresses, sessions
from ragchat.accounts.account_links import find_link
from ragchat.accounts.authentication import page_for
from ragchat.accounts.mail_forms import OwnAddressForm
from ragchat.accounts.mail_server import mail_server
from ragchat.accounts.models import Letter, Role, User
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import NotFound, RateLimited, Refusal


def email_section(user: User) -> dict[str, object]:
    """What templates/accounts/email_section.html shows."""
    by_another = Q(action="user.email_changed", actor_id__isnull=False) & ~Q(actor_id=user.pk)
    resets = Q(action__in=["user.reset_link_made", "user.password_reset"])
    entries = AuditEntry.objects.filter(by_another | resets, subject_id=user.pk)
    return {"has_mail": bool(mail_server()), "ways_in": entries.order_by("-number")}


@sensitive_post_parameters()
@page_for(Role.MEMBER)
def change_email(request: HttpRequest, user: User) -> HttpResponse:
    form = OwnAddressForm(request.POST or None, initial={"address": user.email})
    if form.is_valid():
        try:
            sessions.check_password(request, user.username, form.cleaned_data["own_password"])
        except RateLimited as refusal:
            form.add_error(None, refusal.detail)
        except Refusal:
            form.add_error("own_password", "That is not your password.")
    if form.is_valid():
        try:
            messages.success(request, _change(user, form.cleaned_data["address"]))
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            return redirect("account")
    return render(request, "accounts/change_email.html", {"form": form})


@page_for(Role.MEMBER)
def confirm_email(request: HttpRequest, user: User, secret: str) -> HttpResponse:
    """It takes a click, since mail scanners open links."""
    link = find_link(Letter.Kind.CONFIRM, secret)
    if link is None or link.owner != user:
        raise NotFound("This link has been used, has expired, or is for another account.")
    if request.method != "POST":
        return render(request, "accounts/confirm_email.html", {"address": link.address})
    addresses.confirm_address(secret)
    messages.success(request, "Your address is confirmed.")
    return redirect("account")


@require_POST
@page_for(Role.MEMBER)
def choose_notices(request: HttpRequest, user: User) -> HttpResponse:
    wanted = "notices" in request.POST
    User.objects.filter(pk=user.pk).update(wants_notices=wanted)
    messages.success(request, "Notices are on." if wanted else "Notices are off.")
    return redirect("account")


def _change(user: User, address: str) -> str:
    if not address:
        addresses.set_email(user, "", user)
        return "Your account has no address now."
    if address == user.email:
        return "That is already your address."
    addresses.ask_to_confirm(user, address)
    return "A link is on its way to that address. Nothing changes until you open it."
