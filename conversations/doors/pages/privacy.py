from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from conversations.governance.models import Hold
from conversations.governance.past_receipts import erasure_entries_of, reopen
from conversations.governance.retention import MAX_DAYS, organisation_retention, own_retention
from conversations.governance.wording import current_wording
from conversations.memory.reading.claims import MAX_FACT_LENGTH
from conversations.memory.state import state_of
from conversations.operations.dictation import transcriber_in_use
from conversations.transfer.imports.archive import MAX_MEGABYTES
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.inference.providers import reading_model
from ragchat.inference.recipients import recipients

_SHOWN = 100
_CHOICES = {"off": "Off", "paused": "Paused", "review": "Ask me first", "on": "On"}
_PERIODS = {
    "conversations": "Conversations, from their last use",
    "temporary_conversations": "Temporary conversations",
    "facts": "Remembered facts",
    "traces": "Details of how answers were found",
}


@page_for(Role.MEMBER)
def privacy(request: HttpRequest, user: User) -> HttpResponse:
    own, limits = own_retention(user), organisation_retention()
    consents = user.consents.select_related("wording").order_by("-pk")[:_SHOWN]
    shared = user.conversations.filter(shares__isnull=False)
    context = {
        "hold": Hold.objects.filter(owner=user).first(),
        "choice": _CHOICES[state_of(user.pk).in_force],
        "consents": [(each, _CHOICES[each.choice]) for each in consents],
        "looks": list(user.looks.select_related("admin").order_by("-at")[:_SHOWN]),
        "shared": shared.annotate(links=Count("shares")).order_by("-updated_at"),
        "transcriber": transcriber_in_use(),
        "shown": _SHOWN,
        "limits": limits,
        "periods": [
            {"kind": kind, "name": name, "own": getattr(own, kind), "limit": getattr(limits, kind)}
            for kind, name in _PERIODS.items()
        ],
        "max_days": MAX_DAYS,
        "max_megabytes": MAX_MEGABYTES,
    }
    return render(request, "privacy/privacy.html", context | terms_of_memory(user))


@require_safe
def receipt(request: HttpRequest) -> HttpResponse:
    """Open to all, as its reader has no account by now. The receipt itself is in their browser."""
    return render(request, "privacy/receipt.html")


@page_for(Role.MEMBER)
def own_receipts(request: HttpRequest, user: User) -> HttpResponse:
    page = Paginator(erasure_entries_of(user), 50).get_page(request.GET.get("page"))
    context = {"page": page, "receipts": list(map(reopen, page))}
    return render(request, "privacy/receipts.html", context)


@page_for(Role.MEMBER)
def own_receipt(request: HttpRequest, user: User, entry_number: int) -> HttpResponse:
    entry = get_object_or_404(erasure_entries_of(user), number=entry_number)
    return render(request, "privacy/past_receipt.html", {"outcome": reopen(entry)})


@page_for(Role.MEMBER)
def memory(request: HttpRequest, user: User) -> HttpResponse:
    context = {
        "max_fact_length": MAX_FACT_LENGTH,
        "has_model": reading_model() is not None,
        "last_choice": user.consents.order_by("pk").last(),
    } | terms_of_memory(user)
    return render(request, "memory/memory.html", context)


def terms_of_memory(user: User) -> dict[str, object]:
    """For every page on which a person chooses."""
    return {"memory": state_of(user.pk), "wording": current_wording(), "recipients": recipients()}
