"""Stores an answer's steps, and the person's decisions on them. Any process can take one."""

from uuid import UUID

from django.db import transaction

from conversations.answering.store import lock_if_streaming
from conversations.assistants.models import Step
from conversations.models import Conversation, Turn
from ragchat.accounts.encryption import seal
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound
from ragchat.base.notices import conversation_group, notify_on_commit


@transaction.atomic
def open_step(answer: Turn, step: Step) -> None:
    if not lock_if_streaming(answer):
        raise NotFound("This answer was deleted.")
    Turn.objects.filter(pk=answer.pk).update(has_steps=True)
    step.save(force_insert=True)
    announce(answer)


def close_step(answer: Turn, step: Step, status: str, result: str) -> None:
    """An erasure deletes the steps of an answer in flight, so this then writes nothing."""
    Step.objects.filter(pk=step.pk).update(status=status, result=seal(answer.owner_id, result))
    announce(answer)


def status_of(step: Step) -> str:
    status = Step.objects.filter(pk=step.pk).values_list("status", flat=True).first()
    if status is None:
        raise NotFound("This answer was deleted.")
    return status


def withdraw(step: Step) -> bool:
    """False if the person has just decided after all."""
    return bool(Step.objects.filter(pk=step.pk, status="waiting").update(status="denied"))


@transaction.atomic
def decide(conversation: Conversation, answer_id: UUID, number: int, approve: bool) -> None:
    steps = Step.objects.filter(answer=answer_id, answer__conversation=conversation, number=number)
    step = steps.select_related("answer").first()
    if step is None:
        raise NotFound("This step does not exist, or was deleted.")
    waiting = Step.objects.filter(pk=step.pk, status=Step.Status.WAITING)
    status = Step.Status.RUNNING if approve else Step.Status.DENIED
    if step.answer.status != Turn.Status.STREAMING or not waiting.update(status=status):
        raise Conflict("This step is no longer waiting for approval.")
    announce(step.answer)
    record("tool.approved" if approve else "tool.denied", step.owner_id, answer_id, step=number)


def announce(answer: Turn) -> None:
    group = conversation_group(answer.conversation_id)
    notify_on_commit(group, "steps.changed", turn=str(answer.pk))
