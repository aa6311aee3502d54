"""Where admins decide who gets in through single sign-on."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from ragchat.accounts import admissions, identities
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Admission, Applicant, Role, User
from ragchat.base.errors import Refusal


@require_POST
@page_for(Role.ADMIN)
def admit_applicant(request: HttpRequest, admin: User, applicant_id: UUID) -> HttpResponse:
    identities.admit(get_object_or_404(Applicant, pk=applicant_id), admin)
    messages.success(request, "Admitted. They can sign in now.")
    return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def refuse_applicant(request: HttpRequest, admin: User, applicant_id: UUID) -> HttpResponse:
    try:
        admissions.refuse(get_object_or_404(Applicant, pk=applicant_id), admin)
    except Refusal as refusal:
        messages.error(request, refusal.detail)
    return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def admit_domain(request: HttpRequest, admin: User) -> HttpResponse:
    try:
        admissions.admit_domain(request.POST.get("domain", ""), admin)
    except Refusal as refusal:
        messages.error(request, refusal.detail)
    return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def admit_everyone(request: HttpRequest, admin: User) -> HttpResponse:
    admissions.admit_everyone(admin)
    return redirect("people")


@require_POST
@page_for(Role.ADMIN)
def end_admission(request: HttpRequest, admin: User, admission_id: UUID) -> HttpResponse:
    admissions.end_admission(get_object_or_404(Admission, pk=admission_id), admin)
    messages.success(request, "Newcomers wait again. Those who have an account keep it.")
    return redirect("people")
