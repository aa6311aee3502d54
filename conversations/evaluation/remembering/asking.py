"""Tells the product things as each case's person, lets it learn, and then asks.

All the cases take each step together, so that a slow model can answer its requests in batches.
"""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from uuid import UUID

from django.db import connection
from django.db.models import Q

from conversations.answering import running
from conversations.answering.running import ended_answer
from conversations.evaluation.progress import progress_bar, work_through
from conversations.evaluation.remembering.past import PAST
from conversations.evaluation.remembering.suite import Suite
from conversations.evaluation.tables import Json
from conversations.governance.consent import set_consent
from conversations.history.conversations import start_conversation
from conversations.memory.models import Consent, Fact, MemoryJob, UsedMemory
from conversations.memory.work import work_on_next
from conversations.models import Conversation, Trace, Turn
from conversations.transfer.imports.plain_json import import_conversations
from ragchat.accounts.models import Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.base.errors import Refusal
from ragchat.base.threads import in_thread
from ragchat.inference.configured import chat_model

_PASSES = 3


@dataclass(frozen=True)
class Answer:
    text: str = ""
    mode: str = ""
    declined: bool = False
    failed: bool = False
    notice: str = ""
    model_error: str = ""


@dataclass(frozen=True)
class Result:
    answer: Answer
    memories: list[str] = field(default_factory=list)  # those that went into the answer
    used_last_said: bool = False  # it is among them, or a fact learned from it is
    replies: list[list[str]] = field(default_factory=list)  # in the shape of the case's `say`
    facts: list[Json] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    results: list[Result]
    has_model: bool
    unread: int  # conversations whose background work was unfinished when the run moved on

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Run":
        run = json.loads(text)
        results = [Result(**each | {"answer": Answer(**each["answer"])}) for each in run["results"]]
        return cls(**run | {"results": results})


@dataclass
class _Person:
    user: User
    say: list[list[str]]
    ask: str
    replies: list[list[str]] = field(default_factory=list)
    last_said: UUID | None = None


def run_suite(suite: Suite, at_once: int) -> Run:
    """Only for a throwaway store: the people are not removed afterwards."""
    people = [_Person(_with_past(n), case.say, case.ask) for n, case in enumerate(suite.cases, 1)]
    unread = _settle(at_once)
    for i in range(max(len(person.say) for person in people)):
        speaking = [person for person in people if i < len(person.say)]
        work_through(f"Saying, round {i + 1}", partial(_say, i), speaking, at_once)
        unread |= _settle(at_once)
    return Run(work_through("Asking", _ask, people, at_once), bool(chat_model()), len(unread))


def _with_past(number: int) -> User:
    user = add_user(new_user(f"evaluation-{number}"), Role.MEMBER)
    set_consent(user, Consent.ON)
    import_conversations(user, PAST)
    return user


def _settle(at_once: int) -> set[UUID]:
    """Does the background work, and returns the conversations that still have some."""
    for _ in range(_PASSES):
        if not MemoryJob.objects.exists():
            break
        MemoryJob.objects.filter(attempts=0).update(lease_until=None)  # no waiting for a batch
        with progress_bar("Learning", None) as advance, ThreadPoolExecutor(at_once) as threads:
            list(threads.map(_work, [advance] * at_once))
    return set(MemoryJob.objects.values_list("pk", flat=True))


def _work(advance: Callable[[], None]) -> None:
    try:
        while work_on_next():
            advance()
    finally:
        connection.close()


async def _say(index: int, person: _Person) -> None:
    conversation = await in_thread(start_conversation, person.user)
    replies = []
    for message in person.say[index]:
        answer, turn = await _send(conversation, message)
        replies.append(f"(failed) {answer.notice}" if answer.failed else answer.text)
        person.last_said = turn.parent_id if turn else None
    person.replies.append(replies)


async def _ask(person: _Person) -> Result:
    conversation = await in_thread(start_conversation, person.user)
    return await in_thread(_result, person, *await _send(conversation, person.ask))


async def _send(conversation: Conversation, message: str) -> tuple[Answer, Turn | None]:
    try:
        answer_id = await running.ask(conversation.owner, conversation.pk, message)
        turn = await ended_answer(conversation.pk, answer_id)
    except Refusal as refusal:
        return Answer(failed=True, notice=refusal.detail), None
    trace = await in_thread(Trace.objects.filter(answer=turn).first)
    failed = turn.status != Turn.Status.COMPLETE
    model_error = trace.figures.get("model_error", "") if trace else ""
    return Answer(turn.content, turn.mode, turn.declined, failed, turn.notice, model_error), turn


def _result(person: _Person, answer: Answer, turn: Turn | None) -> Result:
    used = UsedMemory.objects.filter(answer=turn).select_related("fact", "turn")
    last = person.last_said
    facts = Fact.objects.filter(owner=person.user).order_by("created_at")
    return Result(
        answer=answer,
        memories=[m.fact.text if m.fact else m.turn.content if m.turn else "" for m in used],
        used_last_said=bool(last and used.filter(Q(turn=last) | Q(fact__sources__turn=last))),
        replies=person.replies,
        facts=[{"text": f.text, "approved": f.approved, "sensitive": f.sensitive} for f in facts],
    )
