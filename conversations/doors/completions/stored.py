"""A completion that names a conversation is an ordinary turn, which outlives its request."""

from collections.abc import AsyncIterator
from functools import partial
from uuid import UUID

from django.db import transaction

from conversations.answering import running
from conversations.answering.exchange import Exchange
from conversations.answering.questions import store_question
from conversations.answering.running import follow
from conversations.assistants.models import Assistant
from conversations.doors.completions.progress import AnswerFailed, Outcome, Progress
from conversations.doors.shapes import describe_turn
from conversations.history.conversations import find_conversation, switch_assistant
from conversations.models import Trace, Turn
from ragchat.accounts.models import User
from ragchat.base.threads import in_thread


async def begin(user: User, assistant: Assistant, conversation_id: UUID, question: str) -> Progress:
    answer_id = await running.begin(partial(_store, user, assistant, conversation_id, question))
    return Progress(answer_id, _states(conversation_id, answer_id), leave=lambda: None)


@transaction.atomic
def _store(user: User, assistant: Assistant, conversation_id: UUID, question: str) -> Exchange:
    """A question that is refused leaves the conversation with the assistant that it had."""
    switch_assistant(find_conversation(user, conversation_id, lock=True), assistant)
    return store_question(user, conversation_id, question)


async def _states(conversation_id: UUID, answer_id: UUID) -> AsyncIterator[str | Outcome]:
    async for state in follow(conversation_id, answer_id):
        yield state if isinstance(state, str) else await in_thread(_outcome, state)


def _outcome(answer: Turn) -> Outcome:
    if answer.status == Turn.Status.FAILED:
        raise AnswerFailed(answer.notice or "The answer could not be finished.")
    figures = Trace.objects.filter(answer=answer).values_list("figures", flat=True).first()
    return Outcome(describe_turn(answer), figures or {})
