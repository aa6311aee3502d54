"""The preview before an erasure, and the receipt after it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from conversations.doors.admin.site import page
from conversations.governance.access_reasons import claim_reading
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.receipts import Receipt
from conversations.governance.erasure.targets import Target
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Refusal


@dataclass(frozen=True)
class Job:
    what: str  # in the product's words, never the person's
    owner: User
    run: Callable[..., Receipt]  # takes the admin, and `preview`

    @staticmethod
    def to_erase(what: str, owner: User, target: Target) -> "Job":
        return Job(what, owner, partial(erase, target))


@dataclass
class Outcome:
    job: Job
    owner_id: UUID
    receipt: Receipt | None = None
    refusal: Refusal | None = None
    counts: list[tuple[str, int]] = field(default_factory=list)
    entry: AuditEntry | None = None
    shows_sentences: bool = False

    @property
    def is_clean(self) -> bool:
        leftovers = self.receipt.leftovers if self.receipt else None
        return leftovers is not None and not any(leftovers.values())


def labelled(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return [(kind.replace("_", " "), count) for kind, count in sorted(counts.items()) if count]


def preview_then_erase(
    request: HttpRequest,
    title: str,
    jobs: Sequence[Job],
    back: str,
    button: str = "Erase for good",
    hidden: Sequence[tuple[str, object]] = (),
) -> HttpResponse:
    """The preview's form comes back to the same address with `hidden`, and gets the receipt."""
    preview = request.POST.get("post") != "yes"  # as Django's own confirmation sends it
    outcomes = [_run(job, caller(request), preview) for job in jobs]
    refusals = [outcome.refusal for outcome in outcomes if outcome.refusal]
    all_refused = len(refusals) == len(outcomes)
    context = {"outcomes": outcomes, "back": back}
    if preview or all_refused:
        context |= {"title": title, "button": "" if all_refused else button, "hidden": hidden}
        status = refusals[0].status if refusals and all_refused and not preview else 200
        return page(request, "preview", context, status)
    return page(request, "receipt", context | {"title": "Receipt", "at": timezone.now()})


def _run(job: Job, admin: User, preview: bool) -> Outcome:
    outcome = Outcome(job, job.owner.pk)
    try:
        outcome.receipt = receipt = job.run(admin, preview=preview)
    except Refusal as refusal:
        outcome.refusal = refusal
        return outcome
    outcome.counts = labelled(receipt.erased)
    if receipt.audit_entry:
        outcome.entry = AuditEntry.objects.filter(number=receipt.audit_entry).first()
    if preview and receipt.redactions:
        outcome.shows_sentences = claim_reading(job.owner.pk, admin, "redactions")
    return outcome
