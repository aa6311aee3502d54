"""Where staff see which documents are due or in use, and set their owners and dates."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from conversations.operations.upkeep import VIEWS, counted
from knowledge.library.documents import documents_of
from knowledge.library.upkeep import LIFE, possible_owners, set_life
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.page_fields import Day, Named, ids_in
from ragchat.base.errors import Refusal
from ragchat.base.paging import in_one_order
from ragchat.base.text import clean_line


class LifeForm(forms.Form):
    owner = Named(possible_owners(), "{0.username}", empty_label="Leave as it is")
    review_on = Day(label="Review on", required=False)
    expires_on = Day(label="Stop answering on", required=False)
    clear = forms.MultipleChoiceField(
        required=False, choices=list(zip(LIFE, ("owner", "review date", "expiry"), strict=True))
    )


@page_for(Role.STAFF)
def upkeep(request: HttpRequest, user: User) -> HttpResponse:
    shown = request.GET.get("show") if request.GET.get("show") in VIEWS else "due"
    name, view = clean_line(request.GET.get("name", "")), VIEWS[str(shown)]
    found = view.choose(counted(documents_of(user, name=name).select_related("collection")))
    form, chosen = LifeForm(request.POST or None), ids_in(request.POST.getlist("id"))
    if form.is_valid():
        given = form.cleaned_data
        life = dict.fromkeys(given["clear"]) | {key: given[key] for key in LIFE if given[key]}
        ids = list(found.values_list("pk", flat=True)) if "every" in request.POST else chosen
        try:
            if not (ids and life):
                raise Refusal("Tick some documents, and give something to set or to clear.")
            set_life(ids, user, **life)
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            messages.success(request, f"Saved, for {len(ids):,} document{'s' * (len(ids) > 1)}.")
            return redirect(request.get_full_path())
    context = {
        "views": VIEWS,
        "shown": shown,
        "view": view,
        "name": name,
        "page": Paginator(in_one_order(found), 50).get_page(request.GET.get("page")),
        "form": form,
        "chosen": chosen,
        "today": timezone.localdate(),
    }
    return render(request, "knowledge/upkeep.html", context, status=400 if form.errors else 200)
