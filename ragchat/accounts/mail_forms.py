from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from ragchat.accounts.addresses import checked_address
from ragchat.accounts.forms import InviteForm
from ragchat.base.errors import Refusal


class AddressField(forms.CharField):
    widget = forms.EmailInput

    def to_python(self, value: Any) -> str:
        text = super().to_python(value)
        try:
            return checked_address(text) if text else ""
        except Refusal as refusal:
            raise ValidationError(refusal.detail) from None


class AddressForm(forms.Form):
    address = AddressField(label="Email address")


class MailedInviteForm(AddressForm, InviteForm):
    field_order = ["address"]


class AnyAddressForm(forms.Form):
    address = AddressField(
        label="Email address", required=False, help_text="Leave it empty to have none."
    )


class OwnAddressForm(AnyAddressForm):
    own_password = forms.CharField(
        label="Confirm that it is you",
        help_text="Type your password, since this address can reset it.",
        strip=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )
