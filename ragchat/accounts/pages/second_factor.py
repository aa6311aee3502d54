"""Where people set up their second factor, and admins require or clear one."""

from textwrap import wrap
from uuid import UUID

import pyotp
import segno
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ragchat.accounts import second_factors, sessions
from ragchat.accounts.authentication import page_for
from ragchat.accounts.encryption import seal, unseal
from ragchat.accounts.forms import CodeForm, EnrolForm, EnrolWithPasswordForm
from ragchat.accounts.models import Role, SecondFactor, User
from ragchat.accounts.organisation import current_organisation
from ragchat.accounts.posted_forms import lasts_at
from ragchat.base.errors import RateLimited, Refusal

_OFFERED = "offered_factor"


@page_for(Role.MEMBER, enrols=True)
def own(request: HttpRequest, user: User) -> HttpResponse:
    factor = SecondFactor.objects.filter(user=user).first()
    return _manage(request, factor) if factor else _set_up(request, user)


@require_POST
@page_for(Role.ADMIN)
def require(request: HttpRequest, admin: User) -> HttpResponse:
    second_factors.require(request.POST.get("of", ""), admin)
    messages.success(request, "Saved who must use two-factor sign-in.")
    return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def clear(request: HttpRequest, admin: User, user_id: UUID) -> HttpResponse:
    second_factors.clear(get_object_or_404(User, pk=user_id), admin)
    messages.success(request, "Cleared. They can sign in with no code, and set up a new one.")
    return redirect("people")


def _set_up(request: HttpRequest, user: User) -> HttpResponse:
    if _OFFERED not in request.session:
        request.session[_OFFERED] = seal(user.pk, pyotp.random_base32()).hex()
    secret = unseal(bytes.fromhex(request.session[_OFFERED])).decode()
    has_password = user.has_usable_password()
    form = (EnrolWithPasswordForm if has_password else EnrolForm)(request.POST or None)
    if form.is_valid() and has_password:
        try:
            sessions.check_password(request, user.username, form.cleaned_data["password"])
        except RateLimited as refusal:
            form.add_error(None, refusal.detail)
        except Refusal:
            form.add_error("password", "That is not your password.")
    if form.is_valid():
        code, session_key = form.cleaned_data["code"], request.session.session_key
        try:
            recovery_codes = second_factors.enrol(user, secret, code, session_key)
        except Refusal as refusal:
            form.add_error("code", refusal.detail)
        else:
            del request.session[_OFFERED]
            return _show_recovery_codes(request, recovery_codes)
    issuer = current_organisation().title.replace(":", " ")  # a colon would end it
    address = pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name=issuer)
    context = {
        "form": form,
        "qr": segno.make_qr(address).svg_inline(omitsize=True, light="#fff"),
        "key": " ".join(wrap(secret, 4)),
        "is_required": second_factors.must_enrol(user),
    }
    return render(request, "accounts/factor_set_up.html", context)


def _manage(request: HttpRequest, factor: SecondFactor) -> HttpResponse:
    action = request.POST.get("action")
    form = CodeForm(request.POST if action in ("renew", "remove") else None)
    if form.is_valid():
        try:
            second_factors.use_code(factor, form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error("code", refusal.detail)
        else:
            if action == "renew":
                return _show_recovery_codes(request, second_factors.renew_recovery_codes(factor))
            second_factors.remove_own(factor)
            messages.success(request, "Your second factor is removed.")
            return redirect("account")
    return render(request, "accounts/factor.html", {"form": form, "factor": factor})


def _show_recovery_codes(request: HttpRequest, codes: list[str]) -> HttpResponse:
    lasts_at(request, reverse("second-factor"))
    return render(request, "accounts/recovery_codes.html", {"codes": "\n".join(codes)})
