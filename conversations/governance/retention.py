"""How long things are kept: the organisation's periods, a person's shorter ones, and the purge."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import Expired
from conversations.governance.models import Hold, Purge, Retention
from conversations.memory.models import Fact
from conversations.models import Conversation, Trace
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.audit.retention import purge_entries
from ragchat.base.errors import Conflict, NotFound, Refusal

OWN_KINDS = ("conversations", "temporary_conversations", "facts", "traces")
KINDS = (*OWN_KINDS, "audit_entries")
MAX_DAYS = 36_500
_IDS_AT_ONCE = 500  # each query of an erasure lists them all
_RUNS_KEPT = timedelta(days=365)


def organisation_retention() -> Retention:
    return Retention.objects.get(owner=None)


def own_retention(user: User) -> Retention:
    return Retention.objects.filter(owner=user).first() or Retention(owner=user)


def days_kept(user: User, kind: str) -> int | None:
    periods = Retention.objects.filter(Q(owner=None) | Q(owner=user)).values_list(kind, flat=True)
    return min(filter(None, periods), default=None)


@transaction.atomic
def set_retention(owner: User | None, actor: User, **days: int | None) -> None:
    """None is for ever, or for a person as long as the organisation keeps it."""
    longest = organisation_retention()
    for kind, period in days.items():
        name = kind.replace("_", " ")
        if kind not in (OWN_KINDS if owner else KINDS):
            raise Refusal(f"There is no period to set for {name}.")
        most = (getattr(longest, kind) if owner else None) or MAX_DAYS
        if period is not None and not 1 <= period <= most:
            raise Refusal(f"The period for {name} must be from 1 to {most:,} days.")
    Retention.objects.update_or_create(owner=owner, defaults=days)
    periods = {kind: "none" if period is None else period for kind, period in days.items()}
    record("retention.set", actor.pk, owner.pk if owner else None, **periods)


def apply_retention(actor: User | None, dry_run: bool = False, scheduled: bool = False) -> Purge:
    now, erased = timezone.now(), Counter[str]()
    policy = organisation_retention()
    for target in _expired(policy, now):
        with suppress(NotFound, Conflict):  # erased, or put on hold, since it was found
            erased.update(erase(target, actor, preview=dry_run).erased)
    on_hold = list(Hold.objects.values_list("owner", flat=True))
    if policy.audit_entries:
        before = now - timedelta(days=policy.audit_entries)
        erased["audit_entries"] = purge_entries(before, on_hold, dry_run)
    Purge.objects.filter(at__lt=now - _RUNS_KEPT).delete()
    with transaction.atomic():
        run = Purge.objects.create(
            at=now,
            scheduled=scheduled,
            dry_run=dry_run,
            erased=+erased,
            people_on_hold=len(on_hold),
        )
        if not dry_run and (run.erased or not scheduled):
            record("retention.run", actor.pk if actor else None, None, **run.erased)
    return run


def _expired(policy: Retention, now: datetime) -> Iterator[Expired]:
    own = {each.owner_id: each for each in Retention.objects.exclude(owner=None)}
    suspects = {pk for pk in own if pk}
    cutoffs = _cutoffs(now, policy)
    for rows in (
        Conversation.objects.filter(_idle(cutoffs)),
        Fact.objects.filter(_old(cutoffs, now)),
        Trace.objects.filter(_before("created_at", cutoffs["traces"])),
    ):
        suspects.update(rows.values_list("owner", flat=True).distinct())
    for pk in suspects:
        if user := User.objects.filter(pk=pk, hold=None).first():
            yield from _expired_of(user, _cutoffs(now, policy, own.get(pk)), now)


def _expired_of(
    user: User, cutoffs: dict[str, datetime | None], now: datetime
) -> Iterator[Expired]:
    idle = tuple(user.conversations.filter(_idle(cutoffs)).values_list("pk", flat=True))
    facts = tuple(user.facts.filter(_old(cutoffs, now)).values_list("pk", flat=True))
    traces = Trace.objects.filter(_before("created_at", cutoffs["traces"]), owner=user)
    for start in range(0, max(len(idle), len(facts), traces.exists()), _IDS_AT_ONCE):
        some = slice(start, start + _IDS_AT_ONCE)
        yield Expired(user, now, idle[some], facts[some], None if start else cutoffs["traces"])


def _cutoffs(now: datetime, *policies: Retention | None) -> dict[str, datetime | None]:
    cutoffs: dict[str, datetime | None] = {}
    for kind in OWN_KINDS:
        days = min(filter(None, (getattr(each, kind, None) for each in policies)), default=0)
        cutoffs[kind] = now - timedelta(days=days) if days else None
    return cutoffs


def _idle(cutoffs: dict[str, datetime | None]) -> Q:
    temporary = Q(temporary=True) & _before("updated_at", cutoffs["temporary_conversations"])
    return temporary | _before("updated_at", cutoffs["conversations"])


def _old(cutoffs: dict[str, datetime | None], now: datetime) -> Q:
    """A fact is as old as the last time that it was said."""
    old = _before("created_at", cutoffs["facts"])
    if cutoffs["facts"]:
        old &= ~Q(sources__turn__created_at__gte=cutoffs["facts"])
    return old | Q(expires_at__lt=now)


def _before(column: str, cutoff: datetime | None) -> Q:
    return Q((f"{column}__lt", cutoff)) if cutoff else Q(pk__in=[])
