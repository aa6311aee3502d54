"""How long things are kept: the organisation's periods, a person's shorter ones, and the purge."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import Expired
from conversations.governance.models import Hold, Purge, Retention
from conversations.memory.models import Fact
from conversations.models import Conversation, Trace
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.audit.retention import purge_entries
from ragchat.base.errors import Conflict, NotFound, Refusal

Periods = Mapping[str, int | None]  # in days, by kind
Cutoffs = dict[str, datetime | None]

OWN_KINDS = ("conversations", "temporary_conversations", "facts", "traces")
KINDS = (*OWN_KINDS, "audit_entries")
MAX_DAYS = 36_500
TIME_TO_UNDO = timedelta(days=1)
_IDS_AT_ONCE = 500  # each query of an erasure lists them all
_RUNS_KEPT = timedelta(days=365)


def organisation_retention() -> Retention:
    return Retention.objects.get(owner=None)


def own_retention(user: User) -> Retention:
    return Retention.objects.filter(owner=user).first() or Retention(owner=user)


def days_kept(user: User, kind: str) -> int | None:
    periods = Retention.objects.filter(Q(owner=None) | Q(owner=user)).values_list(kind, flat=True)
    return min(filter(None, periods), default=None)


def shortened(owner: User | None, days: Periods) -> Periods:
    """Those of these periods that are shorter than what is set."""
    row = own_retention(owner) if owner else organisation_retention()
    _check(row, days)
    return {kind: n for kind, n in days.items() if _is_shorter(n, getattr(row, kind))}


def count_losses(owner: User | None, shorter: Periods) -> dict[str, int]:
    """What these periods would erase when they came into force."""
    then, lost = timezone.now() + TIME_TO_UNDO, Counter[str]()
    cutoffs = _cutoffs(then, shorter)
    for user in _people({owner.pk} if owner else _suspects(cutoffs, None)):
        lost += _erase(_expired_of(user, cutoffs, then, None), None, dry_run=True)
    lost["audit_entries"] = _purge_audit(then, shorter, dry_run=True)
    return +lost


@transaction.atomic
def set_retention(owner: User | None, actor: User, **days: int | None) -> None:
    """None is for ever, or for a person as long as the organisation keeps it.

    A shorter period waits a day, and setting the earlier one again meanwhile undoes it.
    """
    row, _ = Retention.objects.select_for_update().get_or_create(owner=owner)
    before = _in_force(row)
    if shortened(owner, days):
        row.applies_at = timezone.now() + TIME_TO_UNDO
    for kind, period in days.items():
        setattr(row, kind, period)
    row.earlier = {kind: n for kind, n in before.items() if _is_shorter(getattr(row, kind), n)}
    row.save()
    periods = {kind: "none" if period is None else period for kind, period in days.items()}
    record("retention.set", actor.pk, owner.pk if owner else None, **periods)
    note(Retention, owner.pk if owner else None)


def apply_retention(actor: User | None, dry_run: bool = False, scheduled: bool = False) -> Purge:
    now, policy = timezone.now(), _in_force(organisation_retention())
    erased = _erase(_expired(policy, now), actor, dry_run)
    erased["audit_entries"] = _purge_audit(now, policy, dry_run)
    Purge.objects.filter(at__lt=now - _RUNS_KEPT).delete()
    with transaction.atomic():
        run = Purge.objects.create(
            at=now,
            scheduled=scheduled,
            dry_run=dry_run,
            erased=+erased,
            people_on_hold=Hold.objects.count(),
        )
        if not dry_run and (run.erased or not scheduled):
            record("retention.run", actor.pk if actor else None, None, **run.erased)
    return run


def _check(row: Retention, days: Periods) -> None:
    longest = organisation_retention()
    for kind, period in days.items():
        name = kind.replace("_", " ")
        if kind not in (OWN_KINDS if row.owner_id else KINDS):
            raise Refusal(f"There is no period to set for {name}.")
        most = (getattr(longest, kind) if row.owner_id else None) or MAX_DAYS
        if period is not None and period != row.in_force(kind) and not 1 <= period <= most:
            raise Refusal(f"The period for {name} must be from 1 to {most:,} days.")


def _is_shorter(days: int | None, than: int | None) -> bool:
    return days is not None and (than is None or days < than)


def _in_force(row: Retention) -> Periods:
    return {kind: row.in_force(kind) for kind in KINDS}


def _erase(targets: Iterator[Expired], actor: User | None, dry_run: bool) -> Counter[str]:
    erased = Counter[str]()
    for target in targets:
        with suppress(NotFound, Conflict):  # erased, or put on hold, since it was found
            erased.update(erase(target, actor, preview=dry_run).erased)
    return erased


def _purge_audit(now: datetime, policy: Periods, dry_run: bool) -> int:
    if not (days := policy.get("audit_entries")):
        return 0
    on_hold = list(Hold.objects.values_list("owner", flat=True))
    return purge_entries(now - timedelta(days=days), on_hold, dry_run)


def _expired(policy: Periods, now: datetime) -> Iterator[Expired]:
    own = {row.owner_id: _in_force(row) for row in Retention.objects.all() if row.owner_id}
    for user in _people({*own, *_suspects(_cutoffs(now, policy), now)}):
        yield from _expired_of(user, _cutoffs(now, policy, own.get(user.pk, {})), now, now)


def _suspects(cutoffs: Cutoffs, lapsed_by: datetime | None) -> set[UUID]:
    tables = (
        Conversation.objects.filter(_idle(cutoffs)),
        Fact.objects.filter(_old(cutoffs, lapsed_by)),
        Trace.objects.filter(_before("created_at", cutoffs["traces"])),
    )
    return {pk for rows in tables for pk in rows.values_list("owner", flat=True).distinct()}


def _people(ids: set[UUID]) -> Iterator[User]:
    for pk in ids:
        yield from User.objects.filter(pk=pk, hold=None)


def _expired_of(
    user: User, cutoffs: Cutoffs, now: datetime, lapsed_by: datetime | None
) -> Iterator[Expired]:
    """With `lapsed_by`, also the passing facts that have ended by then."""
    idle = tuple(user.conversations.filter(_idle(cutoffs)).values_list("pk", flat=True))
    facts = tuple(user.facts.filter(_old(cutoffs, lapsed_by)).values_list("pk", flat=True))
    traces = Trace.objects.filter(_before("created_at", cutoffs["traces"]), owner=user)
    for start in range(0, max(len(idle), len(facts), traces.exists()), _IDS_AT_ONCE):
        some = slice(start, start + _IDS_AT_ONCE)
        yield Expired(user, now, idle[some], facts[some], None if start else cutoffs["traces"])


def _cutoffs(now: datetime, *policies: Periods) -> Cutoffs:
    cutoffs: Cutoffs = {}
    for kind in OWN_KINDS:
        days = min(filter(None, (each.get(kind) for each in policies)), default=0)
        cutoffs[kind] = now - timedelta(days=days) if days else None
    return cutoffs


def _idle(cutoffs: Cutoffs) -> Q:
    temporary = Q(temporary=True) & _before("updated_at", cutoffs["temporary_conversations"])
    return temporary | _before("updated_at", cutoffs["conversations"])


def _old(cutoffs: Cutoffs, lapsed_by: datetime | None) -> Q:
    """A fact is as old as the last time that it was said."""
    old = _before("created_at", cutoffs["facts"])
    if cutoffs["facts"]:
        old &= ~Q(sources__turn__created_at__gte=cutoffs["facts"])
    return old | _before("expires_at", lapsed_by)


def _before(column: str, cutoff: datetime | None) -> Q:
    return Q((f"{column}__lt", cutoff)) if cutoff else Q(pk__in=[])
