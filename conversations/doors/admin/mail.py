"""The page on which email is turned on and tested."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from conversations.doors.admin.endpoint_form import PLAIN
from conversations.doors.admin.site import page
from ragchat.accounts import outbox
from ragchat.accounts.addresses import checked_address
from ragchat.accounts.authentication import caller
from ragchat.accounts.mail_forms import AddressField
from ragchat.accounts.mail_server import mail_server, password_of, set_mail_server, turn_mail_off
from ragchat.accounts.models import Letter, MailServer
from ragchat.base.errors import Refusal

_SITE = re.compile(r"https?://[^/?#@\s\\]+(/[\w~-][\w.~-]*)*", re.ASCII)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class MailServerForm(forms.Form):
    host = forms.RegexField(
        r"^[A-Za-z0-9._:-]+\Z",
        label="SMTP server",
        strip=True,
        max_length=253,
        help_text="Such as smtp.example.org.",
        error_messages={"invalid": "Give only its name, such as smtp.example.org."},
        widget=forms.TextInput(PLAIN),
    )
    security = forms.ChoiceField(label="Encryption", choices=MailServer.Security.choices)
    port = forms.IntegerField(
        required=False, min_value=1, max_value=65535, help_text="Empty for the usual one."
    )
    username = forms.CharField(required=False, max_length=254, widget=forms.TextInput(PLAIN))
    password = forms.CharField(
        required=False,
        strip=False,
        max_length=4000,
        help_text="It is stored encrypted. Leave it empty to keep the stored one, at this server.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    sender = AddressField(label="Send from", help_text="Best an address that staff do not read.")
    site_url = forms.CharField(
        label="Address of this site",
        max_length=500,
        help_text="Links in mail start with it, so it must work for everyone.",
        widget=forms.TextInput(PLAIN | {"inputmode": "url"}),
    )

    def __init__(self, data: Any, stored: MailServer | None, here: str) -> None:
        super().__init__(data, initial=forms.model_to_dict(stored) if stored else {})
        self._stored = stored
        self.initial["site_url"] = settings.PUBLIC_URL or self.initial.get("site_url", here)
        if settings.PUBLIC_URL:
            self.fields["site_url"].disabled = True
            self.fields["site_url"].help_text = "RAGCHAT_URL sets it."

    def clean_host(self) -> str:
        host: str = self.cleaned_data["host"]
        if host.count(":") == 1:
            raise forms.ValidationError("Give the port in its own box.")
        return host

    def clean_site_url(self) -> str:
        address: str = self.cleaned_data["site_url"].rstrip("/")
        if not (_SITE.fullmatch(address) and address.isprintable()):
            raise forms.ValidationError("Give an address such as https://chat.example.org.")
        return address

    def clean(self) -> None:
        given, stored = self.cleaned_data, self._stored
        if self.errors:
            return
        if not (given["username"] + given["password"]).isascii():
            self.add_error("password", "SMTP takes only ASCII in a username and a password.")
        elif not given["username"]:
            if given["password"]:
                self.add_error("username", "A password needs a username.")
        elif given["security"] == MailServer.Security.NONE and given["host"] not in _LOOPBACK:
            self.add_error("security", "A password is not sent to another machine unencrypted.")
        elif not given["password"]:
            same = ("host", "port", "username")
            if stored and all(given[name] == getattr(stored, name) for name in same):
                given["password"] = password_of(stored)
            else:
                self.add_error("password", "Type the password for this server and username.")


@sensitive_post_parameters("password")
def mail(request: HttpRequest) -> HttpResponse:
    server, given = mail_server(), request.POST if request.method == "POST" else None
    if settings.SMTP and given is not None:
        raise Refusal("RAGCHAT_SMTP_HOST sets the mail server, so it cannot be changed here.")
    form = MailServerForm(given, server, request.build_absolute_uri(reverse("chat")).rstrip("/"))
    if form.is_valid():
        password = form.cleaned_data.pop("password")
        set_mail_server(MailServer(**form.cleaned_data), password, caller(request))
        messages.success(request, "Saved. Send a test to see that it works.")
        return redirect("admin:mail")
    last_test = Letter.objects.filter(kind=Letter.Kind.TEST).first()
    troubled = Letter.objects.exclude(kind=Letter.Kind.TEST).exclude(problem="")
    context = {
        "title": "Email",
        "form": form,
        "server": server,
        "by_settings": bool(settings.SMTP),
        "test": last_test,
        "waiting": outbox.waiting_letters().exclude(kind=Letter.Kind.TEST).count(),
        "failed": outbox.failed_letters().count(),
        # Counts alone, since whom a notice is for would show who sent a question.
        "problems": troubled.values("problem").annotate(count=Count("pk")).order_by("problem"),
    }
    response = page(request, "mail", context, 400 if form.errors else 200)
    if last_test and last_test.state == Letter.State.WAITING and "testing" in request.GET:
        response["Refresh"] = "2"
    return response


@require_POST
def test(request: HttpRequest) -> HttpResponse:
    outbox.send_test(checked_address(request.POST.get("address", "")), caller(request))
    return redirect(reverse("admin:mail", query={"testing": "1"}))


@require_POST
def retry(request: HttpRequest) -> HttpResponse:
    outbox.retry_letters()
    messages.success(request, "What had failed is being sent again.")
    return redirect("admin:mail")


@require_POST
def turn_off(request: HttpRequest) -> HttpResponse:
    turn_mail_off(caller(request))
    return redirect("admin:mail")
