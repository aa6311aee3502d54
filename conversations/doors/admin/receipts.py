"""The receipts of past erasures, whoever asked for them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from conversations.doors.admin.erasing import MOST_SELECTED
from conversations.doors.admin.site import page, paged
from conversations.governance.past_receipts import erasure_entries, reopen
from ragchat.accounts.models import User


def listing(request: HttpRequest) -> HttpResponse:
    entries = paged(request, "entries", erasure_entries(), 50)
    context = {"title": "Receipts", "entries": entries, "receipts": list(map(reopen, entries))}
    return page(request, "receipts", context)


def one(request: HttpRequest, entry_number: int) -> HttpResponse:
    """With `?to=`, also the rest of a selection that was erased with it."""
    first = get_object_or_404(erasure_entries(), number=entry_number)
    to = request.GET.get("to", "")[:18]
    last = max(int(to) if to.isdecimal() else 0, first.number)
    together = erasure_entries().filter(actor_id=first.actor_id, number__range=(first.number, last))
    receipts = list(map(reopen, together.reverse()[:MOST_SELECTED]))
    people = User.objects.in_bulk({first.actor_id, *(each.owner_id for each in receipts)})
    context = {
        "title": "Receipt",
        "first": first,
        "actor": people.get(first.actor_id),
        "receipts": [(each, people.get(each.owner_id)) for each in receipts],
    }
    return page(request, "past_receipt", context)
