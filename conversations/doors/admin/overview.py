"""The admin's first page."""

from django.http import HttpRequest, HttpResponse

from conversations.doors.admin.audit import with_names
from conversations.doors.admin.site import page
from conversations.governance.anonymity import shown_entries
from conversations.governance.models import Hold, Purge
from conversations.memory.models import Fact
from ragchat.accounts.models import User


def overview(request: HttpRequest) -> HttpResponse:
    context = {
        "title": "Overview",
        "people": User.objects.count(),
        "holds": Hold.objects.count(),
        "facts": Fact.objects.count(),
        "last_run": Purge.objects.filter(dry_run=False).order_by("at").last(),
        "lines": with_names(shown_entries().order_by("-number")[:8]),
    }
    return page(request, "overview", context)
