from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField

from ragchat.accounts.models import Role


def _password(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(
        label=label, strip=False, max_length=1000, widget=widget, help_text=help_text
    )


class SignInForm(forms.Form):
    username = UsernameField(max_length=150, widget=forms.TextInput({"autofocus": True}))
    password = _password("Password", "current-password")


class NewPasswordForm(forms.Form):
    password = _password("New password", "new-password", "8 characters or more.")
    repeated = _password("The same password again", "new-password")

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if "password" in data and "repeated" in data and data["password"] != data["repeated"]:
            self.add_error("repeated", "The two passwords differ.")
        return data


class JoinForm(NewPasswordForm):
    username = UsernameField(max_length=150, widget=forms.TextInput({"autofocus": True}))
    password = _password("Password", "new-password", "8 characters or more.")
    field_order = ["username"]


class ChangePasswordForm(NewPasswordForm):
    current = _password("Current password", "current-password")
    keep_tokens = forms.BooleanField(
        label="Keep my API tokens",
        required=False,
        help_text="Otherwise they are revoked, and programs that use them stop working.",
    )
    field_order = ["current"]


class TokenForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100)
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[*((days, f"In {days} days") for days in (7, 30, 90, 365)), ("", "Never")],
        coerce=int,
        empty_value=None,
        required=False,
        initial=90,
    )


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=100,
        help_text="The six digits from your authenticator app, or a recovery code.",
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}
        ),
    )


class EnrolForm(forms.Form):
    code = forms.CharField(
        label="Code from the app",
        max_length=100,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )


class EnrolWithPasswordForm(EnrolForm):
    password = _password("Your password", "current-password")


class GroupForm(forms.Form):
    name = forms.CharField(max_length=100)


class InviteForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)


class AccessForm(InviteForm):
    active = forms.BooleanField(required=False)
