"""The address and key of a model's server. A subclass adds `model`, and any other settings."""

import re
from typing import Any
from urllib.parse import urlsplit

from django import forms

from conversations.operations import connection
from ragchat.base.text import clean_line

PLAIN = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
_API_VERSION = re.compile(r"\?api-version=[\w.-]+$")  # Azure needs it


class EndpointForm(forms.Form):
    address = forms.CharField(
        max_length=500,
        widget=forms.TextInput(PLAIN | {"inputmode": "url"}),
    )
    key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        help_text="If the server needs one. It is stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    without_key = forms.BooleanField(label="Forget the stored key, and send none", required=False)
    address_hint = ""

    def __init__(self, data: Any, stored: connection.Endpoint | None) -> None:
        super().__init__(data)
        self.fields["address"].help_text = self.address_hint
        if stored:
            self.initial = forms.model_to_dict(stored, self.fields) | {"address": stored.base_url}
        self._keyed = stored if stored and stored.wrapped_key else None
        if self._keyed:
            self.fields["key"].help_text = "Leave it empty to keep the stored key, at this address."
        else:
            del self.fields["without_key"]

    def refuse(self, problem: str) -> None:
        """For a server that failed its test."""
        again = " Type the key again, too." if self.data.get("key") else ""
        self.add_error(None, f"{problem} Nothing was saved.{again}")

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"].rstrip("/")
        try:
            parts = urlsplit(address)
            is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_web = False
        if not is_web or " " in address or not address.isprintable():
            raise forms.ValidationError("Give an address that starts with https:// or http://.")
        if "@" in parts.netloc or "?" in _API_VERSION.sub("", address) or "#" in address:
            raise forms.ValidationError(
                "The address is not kept secret, so it cannot hold a password, a # or any "
                "query but ?api-version=."
            )
        return address

    def clean_key(self) -> str:
        key: str = self.cleaned_data["key"]
        if not (key.isascii() and key.isprintable()):
            raise forms.ValidationError("This holds a character that no key has.")
        return key

    def clean_model(self) -> str:
        return clean_line(self.cleaned_data["model"])

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors or not self._keyed or given["key"] or given["without_key"]:
            return
        if given["address"] != self._keyed.base_url:
            self.add_error("key", "The address has changed, so type the key again, or send none.")
            return
        try:
            given["key"] = connection.key_of(self._keyed)
        except connection.UnreadableKey:
            self.add_error("key", "The stored key cannot be read. Type it again.")
