"""The second step of signing in, for those who have a second factor."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from ragchat.accounts import second_factors, sessions
from ragchat.accounts.forms import CodeForm
from ragchat.accounts.models import SecondFactor, User
from ragchat.accounts.pages.forms import render_form
from ragchat.accounts.pages.links import own_page
from ragchat.base.errors import RateLimited, Refusal


def enter(request: HttpRequest, user: User, target: str) -> HttpResponse:
    """Where a right password, or the sign-on provider's word, leads."""
    if second_factors.has_factor(user):
        sessions.await_code(request, user)
        return redirect(reverse("sign-in-code", query={"next": target}))
    sessions.sign_in(request, user)
    return redirect(target)


def ask_for_code(request: HttpRequest) -> HttpResponse:
    target = own_page(request.GET.get("next", ""))
    user = sessions.awaited_user(request)
    factor = SecondFactor.objects.filter(user=user).first() if user else None
    if factor is None:
        return redirect(target)  # which asks them to sign in, unless they have
    form, retry_after = CodeForm(request.POST or None), 0
    if form.is_valid():
        try:
            was_recovery = second_factors.use_code(factor, form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error("code", refusal.detail)
            retry_after = refusal.retry_after if isinstance(refusal, RateLimited) else 0
        else:
            sessions.sign_in(request, factor.user)
            if was_recovery:
                left = f"Recovery codes left: {factor.recovery_codes.count()}."
                messages.info(request, f"{left} You can make new ones on your Account page.")
            return redirect(target)
    context = {"form": form, "is_lost": not factor.secret}
    return render_form(request, "accounts/code.html", context, retry_after)
