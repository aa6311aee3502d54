"""The page for the organisation's name, logo and welcome text."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from conversations.doors.admin.site import page
from ragchat.accounts.authentication import caller
from ragchat.accounts.organisation import as_logo, current_organisation, describe_organisation
from ragchat.base.errors import Refusal


class OrganisationForm(forms.Form):
    name = forms.CharField(required=False, max_length=80, help_text="Empty, it is ragchat.")
    welcome = forms.CharField(
        label="Welcome text",
        required=False,
        max_length=1000,
        help_text="Plain text, for the sign-in page, invitations and a new chat.",
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )
    logo = forms.FileField(
        required=False,
        help_text="A PNG, JPEG, WebP or GIF of up to 2 MB.",
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp,image/gif"}),
    )
    without_logo = forms.BooleanField(label="Remove the logo", required=False)

    def clean_logo(self) -> bytes | None:
        file = self.cleaned_data["logo"]
        try:
            return as_logo(file) if file else None
        except Refusal as refusal:
            raise forms.ValidationError(refusal.detail) from None


def organisation(request: HttpRequest) -> HttpResponse:
    stored = current_organisation()
    shown = {"name": stored.name, "welcome": stored.welcome}
    form = OrganisationForm(request.POST or None, request.FILES or None, initial=shown)
    if not stored.has_logo:
        del form.fields["without_logo"]
    if form.is_valid():
        given = form.cleaned_data
        logo = given["logo"] or (b"" if given.get("without_logo") else None)
        describe_organisation(given["name"], given["welcome"], logo, caller(request))
        messages.success(request, "Saved.")
        return redirect("admin:organisation")
    context = {"title": "Organisation", "form": form}
    return page(request, "organisation", context, 400 if form.errors else 200)
