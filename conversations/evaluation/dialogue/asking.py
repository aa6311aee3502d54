"""Puts a suite's questions to the product, each in a conversation of its own."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from django.core.files.base import ContentFile
from django.db import transaction

from conversations.answering import running
from conversations.answering.running import ended_answer
from conversations.evaluation.dialogue.suite import Case, Outcome, Result, Run, Suite, Text
from conversations.evaluation.progress import AT_ONCE, progress_bar, work_through
from conversations.history.conversations import start_conversation
from conversations.models import Conversation, Trace, Turn
from knowledge.ingestion.uploads import ingest_next, pending_documents
from knowledge.library.documents import add_document
from knowledge.models import Document
from ragchat.accounts.models import Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.base.errors import Refusal
from ragchat.base.threads import in_thread, release_connection
from ragchat.inference.chat_requests import Message


def run_suite(suite: Suite, at_once: int) -> Run:
    """Only for a throwaway store: nothing is removed afterwards."""
    ingested = ingest_corpus(suite.corpus)
    user = add_user(new_user("evaluation"), Role.MEMBER)
    results = work_through("Asking", partial(_ask, user, ingested.suite_ids), suite.cases, at_once)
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


@dataclass
class Ingested:
    suite_ids: dict[str, str] = field(default_factory=dict)  # by the id in the store
    not_indexed: dict[str, str] = field(default_factory=dict)


def ingest_corpus(corpus: Mapping[str, Text]) -> Ingested:
    ingested = Ingested()

    def ingest(number: int, suite_id: str) -> None:
        try:
            # A file's name is searched and its folder is not. The id might give the answer away.
            document = _ingest(f"{number}/-.txt", corpus[suite_id])
            ingested.suite_ids[str(document.pk)] = suite_id
        except Refusal as refusal:
            ingested.not_indexed[suite_id] = refusal.detail
        finally:
            release_connection()

    with progress_bar("Indexing", len(corpus)) as advance, ThreadPoolExecutor(AT_ONCE) as threads:
        for _ in threads.map(ingest, range(1, len(corpus) + 1), corpus):
            advance()
    return ingested


def _ingest(filename: str, text: Text) -> Document:
    if not text.text.strip():
        raise Refusal("Its text is empty.")
    content = f"{text.title}\n\n{text.text}".lstrip("\n").encode(errors="replace")
    document, _ = add_document(filename, ContentFile(content), None)
    while document.status == Document.Status.PENDING:
        if not ingest_next(pending_documents().filter(pk=document.pk)):
            time.sleep(0.1)  # an attempt broke off, and its lease has to run out
        document.refresh_from_db()
    if document.status == Document.Status.FAILED:
        raise Refusal(document.error)
    return document
