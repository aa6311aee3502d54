"""What was made from turns, and has to go or be made again when their words do."""

from uuid import UUID

from django.db.models import Min, QuerySet

from conversations.governance.erasure.removal import Removal
from conversations.memory.models import Consent, Learning, RecallEntry, Summary
from conversations.memory.state import note_change, request_work
from conversations.models import Report, Trace, Turn
from ragchat.accounts.encryption import seal
from ragchat.base.notices import conversation_group, notify_on_commit

INTERRUPTED = "Something that this answer drew on has just been erased."


def tell_sockets(removal: Removal, conversation_id: UUID) -> None:
    if not removal.is_preview:
        notify_on_commit(conversation_group(conversation_id), "turns.erased")


def interrupt(removal: Removal, answer: Turn) -> None:
    """Whatever it has yet to say cannot be checked, so it fails, and can be tried again."""
    if answer.pk != removal.spared_answer:
        removal.rewrite(
            Turn.objects.filter(pk=answer.pk),
            "interrupted_answers",
            status=Turn.Status.FAILED,
            content=seal(answer.owner_id, ""),
            notice=INTERRUPTED,
            lease_until=None,
        )
        removal.delete(answer.steps.all())
        tell_sockets(removal, answer.conversation_id)


def erase_digests(removal: Removal, turns: QuerySet[Turn]) -> None:
    """The summaries of these turns, which are rebuilt, and the queries that drew on them."""
    firsts = turns.order_by().values_list("conversation").annotate(Min("number"))
    for conversation_id, first in firsts:
        covering = Summary.objects.filter(pk=conversation_id, last_turn__number__gte=first)
        if not removal.is_preview and covering.exists():
            request_work([conversation_id])
        removal.delete(covering)
        tell_sockets(removal, conversation_id)
    removal.delete(Trace.objects.filter(answer__used_turns__turn__in=turns))


def erase_reported(removal: Removal, answers: QuerySet[Turn]) -> None:
    """A report's copy of an answer was edited, so no part of it can be told to be safe."""
    for pk, owner_id in Report.objects.filter(sent__answer__in=answers).values_list("pk", "owner"):
        removal.rewrite(Report.objects.filter(pk=pk), "", answer=seal(owner_id, ""))


def make_again(removal: Removal, turns: QuerySet[Turn]) -> None:
    """For turns that stay, with fewer words."""
    erase_digests(removal, turns)
    erase_reported(removal, turns)
    removal.delete(Trace.objects.filter(answer__in=turns))
    entries = RecallEntry.objects.filter(turn__in=turns)
    if not removal.is_preview and entries.exists():
        kept_back = (Learning.State.PRIVATE, Learning.State.FORGOTTEN)
        read = Learning.objects.filter(turn__in=turns).exclude(state__in=kept_back)
        read.update(state=Learning.State.DUE)
        request_work(list(turns.values_list("conversation", flat=True).distinct()))
    removal.delete(entries)


def bar_from_recall(removal: Removal, turns: QuerySet[Turn]) -> None:
    """The turns may be several people's, as when they all rest on a deleted document."""
    removal.delete(RecallEntry.objects.filter(turn__in=turns))
    if removal.is_preview:
        return
    rows = list(turns.values_list("pk", "owner"))
    Learning.objects.bulk_create(
        [
            Learning(turn_id=pk, owner_id=owner, consent=Consent.OFF, state="forgotten")
            for pk, owner in rows
        ],
        batch_size=500,
        update_conflicts=True,
        update_fields=["state"],
        unique_fields=["turn"],
    )
    for owner_id in {owner for _, owner in rows}:
        note_change(owner_id, "removals")
