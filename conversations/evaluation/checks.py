"""Runs the questions that staff keep, and scores them as a conversation suite's are."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet
from django.utils import timezone

from conversations.answering import pipeline
from conversations.answering.checking import doubts_of
from conversations.answering.exchange import Draft, unstored_exchange
from conversations.assistants.personas import find_assistant, persona_of
from conversations.evaluation.conversation.asking import Result
from conversations.evaluation.conversation.scoring import Verdict, verdict_of
from conversations.evaluation.conversation.suite import Case
from conversations.evaluation.matching import holds, plain
from conversations.history.citations import without_citations
from conversations.history.window import Window
from conversations.models import AnswerCheck, Turn
from knowledge.ingestion.reembedding import stale_editions
from knowledge.library.upkeep import possible_owners
from knowledge.models import Document
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.jobs import MAX_ATTEMPTS, claim_next, send_on_commit
from ragchat.base.threads import run_from_job
from ragchat.inference.configured import embedder_name
from ragchat.inference.providers import providers_for

logger = logging.getLogger(__name__)

RUN_CHECKS = "conversations.tasks.run_checks"
MAX_QUESTION_LENGTH = 2000
MAX_PHRASES, MAX_PHRASE_LENGTH = 20, 200


def keep_check(
    question: str, words: Sequence[str], document: Document | None, actor: User
) -> AnswerCheck:
    words = [each for each in words if plain(each)]
    if not (words or document):
        raise Refusal("Give the words that the answer must hold, or a document that it must cite.")
    if len(words) > MAX_PHRASES or any(len(each) > MAX_PHRASE_LENGTH for each in words):
        raise Refusal(f"Give up to {MAX_PHRASES} phrases, of up to {MAX_PHRASE_LENGTH} characters.")
    check = AnswerCheck.objects.create(question=question, words=words, document=document)
    record("check.kept", actor.pk, check.pk)
    send_on_commit(RUN_CHECKS)
    return check


def delete_check(check: AnswerCheck, actor: User) -> None:
    if AnswerCheck.objects.filter(pk=check.pk).delete()[0]:
        record("check.deleted", actor.pk, check.pk)


def run_all_again() -> None:
    """One that is under way loses its claim, since it may have begun before the latest change."""
    AnswerCheck.objects.update(setup="", attempts=0, lease_until=None)
    send_on_commit(RUN_CHECKS)


def current_setup() -> str:
    assistant = find_assistant(None)
    model = next((each.model for each in providers_for(assistant.provider_id)), None)
    chat = model and (model.config.base_url, model.config.model, model.config.model_class)
    named = repr((embedder_name(), chat, assistant.model))
    return hashlib.sha256(named.encode()).hexdigest()  # an address can hold a secret


def due_checks() -> QuerySet[AnswerCheck]:
    return AnswerCheck.objects.exclude(setup=current_setup()).order_by("created_at")


def ready_checks() -> QuerySet[AnswerCheck]:
    """Search is not yet as it will be while documents are embedded again."""
    due = due_checks().exclude(document__status=Document.Status.PENDING)
    return due.none() if due.exists() and stale_editions().exists() else due


def run_next() -> None:
    setup, claim = current_setup(), claim_next(ready_checks())
    if claim is None:
        return
    try:
        with claim.renewing():
            can_run = claim.job.attempts <= MAX_ATTEMPTS
            problem = _problem_with(claim.job) if can_run else "It could not be run. See the log."
    except Exception:
        # It may pass. The lease runs out, and the sweep tries again.
        logger.exception("Check %s could not be run.", claim.job.pk)
        return
    now = timezone.now()
    passed_at = claim.job.passed_at if problem else now
    claim.release(setup=setup, problem=problem, checked_at=now, passed_at=passed_at, attempts=0)


def _problem_with(check: AnswerCheck) -> str:
    draft, unsupported = _answer_to(check.question)
    failed = draft.status == Turn.Status.FAILED or "model_error" in draft.figures
    result = Result(draft.text, draft.mode, draft.declined, failed)
    case = Case(1, 1, check.question, all=tuple(check.words))
    verdict = verdict_of(case, result)
    if verdict == Verdict.FAILED:
        return f"The chat model failed. {draft.notice}"
    if draft.declined:
        return "The question was declined."
    if verdict == Verdict.WRONG:
        missing = (each for each in check.words if not holds(without_citations(draft.text), each))
        return f"The answer lacks “{'”, “'.join(missing)}”."
    if unsupported:
        return "The answer has a figure or quotation that is not in its sources."
    cited = {draft.sources[number - 1].document_id for number in draft.cited()}
    return "" if check.document_id in (None, *cited) else "The answer does not cite its document."


def _answer_to(question: str) -> tuple[Draft, bool]:
    """As staff would get it from the default assistant, in a temporary chat and with no tools."""
    exchange = unstored_exchange(possible_owners()[0], question, Window())
    exchange.question.conversation.temporary = True
    persona = replace(persona_of(find_assistant(None)), tools=())
    draft = Draft()
    exchange = replace(exchange, persona=persona, is_seen=False)
    run_from_job(pipeline.answer(exchange, draft))
    return draft, any(not doubt.source for doubt in doubts_of(exchange, draft))
