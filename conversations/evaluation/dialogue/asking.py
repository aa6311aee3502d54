"""Puts a suite's questions to the product, each in a conversation of its own."""

from collections.abc import Mapping, Sequence
from functools import partial

from django.db import transaction

from conversations.answering import running
from conversations.answering.following import ended_answer
from conversations.conversations import start_conversation
from conversations.evaluation.dialogue.corpus import ingest_corpus
from conversations.evaluation.dialogue.results import Outcome, Result, Run
from conversations.evaluation.dialogue.suite import Case, Suite
from conversations.evaluation.progress import work_through
from conversations.models import Conversation, Trace, Turn
from ragchat.accounts.models import Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.base.errors import Refusal
from ragchat.base.threads import in_thread
from ragchat.inference.chat import Message


def run_suite(suite: Suite) -> Run:
    """Only for a throwaway store: nothing is removed afterwards."""
    ingested = ingest_corpus(suite.corpus)
    user = add_user(new_user("evaluation"), Role.MEMBER)
    results = work_through("Asking", partial(_ask, user, ingested.suite_ids), suite.cases)
    return Run(results, dict(sorted(ingested.not_indexed.items())))


async def _ask(user: User, suite_ids: Mapping[str, str], case: Case) -> Result:
    conversation = await in_thread(_store_history, user, case.history)
    try:
        answer_id = await running.ask(user, conversation.pk, case.question)
    except Refusal as refusal:
        return Result(Outcome.FAILED, notice=refusal.detail)
    return await in_thread(_result, await ended_answer(conversation.pk, answer_id), suite_ids)


@transaction.atomic
def _store_history(user: User, history: Sequence[Message]) -> Conversation:
    conversation = start_conversation(user)
    for number, said in enumerate(history, 1):
        conversation.head = conversation.turns.create(
            owner=user,
            parent=conversation.head,
            number=number,
            role=said.role,
            content=said.content,
        )
    conversation.save()
    return conversation


def _result(answer: Turn, suite_ids: Mapping[str, str]) -> Result:
    figures = Trace.objects.get(answer=answer).figures
    sources = list(answer.sources.all())
    ranking = [suite_ids[passage["document"]] for passage in figures.get("passages", [])]
    cited = [suite_ids[str(source.document_id)] for source in sources if source.cited]
    return Result(
        outcome=_outcome(answer),
        answer=answer.content,
        mode=answer.mode,
        notice=answer.notice,
        ranking=list(dict.fromkeys(ranking)),
        cited=list(dict.fromkeys(cited)),
        passages=[f"[{each.number}] {each.heading}\n{each.text}" for each in sources],
        gate=figures.get("gate", {}),
        rewrite=figures.get("rewrite", ""),
        model_error=figures.get("model_error", ""),
    )


def _outcome(answer: Turn) -> Outcome:
    if answer.status != Turn.Status.COMPLETE:
        return Outcome.FAILED
    if answer.mode == Turn.Mode.CLARIFYING:
        return Outcome.ASKED_BACK
    if answer.declined:
        return Outcome.DECLINED
    return Outcome.SMALL_TALK if answer.mode == Turn.Mode.FIXED else Outcome.ANSWERED
