"""Gives each person of a suite their past, and then puts their questions to the product."""

import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from conversations.answering import running
from conversations.answering.running import ended_answer
from conversations.evaluation.memory.suite import Case, Person, Suite
from conversations.evaluation.progress import progress_bar, work_through
from conversations.governance.consent import set_consent
from conversations.governance.erasure.erasing import erase
from conversations.history.conversations import start_conversation
from conversations.memory.models import Consent, FactSource, UsedMemory
from conversations.memory.recall.search import search_memory
from conversations.memory.work import work_on_next
from conversations.models import ImportedTurn, Turn
from conversations.transfer.imports.plain_json import import_conversations
from ragchat.accounts.models import Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.base.errors import Refusal
from ragchat.base.threads import in_thread

K = 10
_SAMPLE = 100  # each is answered twice, which may take a chat model


@dataclass(frozen=True)
class Answer:
    text: str
    used: list[str] = field(default_factory=list)  # recalled, or the source of a fact that was
    declined: bool = False
    failed: bool = False


@dataclass(frozen=True)
class Result:
    ranking: list[str]
    answers: dict[str, Answer] = field(default_factory=dict)  # "on" and "off", if it was sampled


def to_json(results: Sequence[Result]) -> str:
    return json.dumps([asdict(result) for result in results])


def from_json(text: str) -> list[Result]:
    return [
        Result(each["ranking"], {name: Answer(**a) for name, a in each["answers"].items()})
        for each in json.loads(text)
    ]


def run_suite(suite: Suite, at_once: int) -> list[Result]:
    """Only for a throwaway store: the people are not removed afterwards."""
    asked: list[tuple[User, Case]] = []
    with progress_bar("Learning", len(suite.people)) as advance:
        for number, person in enumerate(suite.people, 1):
            user = _with_past(f"evaluation-{number}", person)
            asked += [(user, case) for case in person.cases]
            advance()
    results = []
    with progress_bar("Recalling", len(asked)) as advance:
        for user, case in asked:
            found = search_memory(user, case.question, K, kinds=("turn",))
            results.append(Result([each.external_id or str(each.id) for each in found]))
            advance()

    sample = sorted(random.Random(0).sample(range(len(asked)), min(_SAMPLE, len(asked))))
    sampled = [asked[i] for i in sample]
    for name, consent in (("on", Consent.ON), ("off", Consent.PAUSED)):
        for user in {user for user, _ in asked}:
            set_consent(user, consent)
        answers = work_through(f"Asking with memory {name}", _ask, sampled, at_once)
        for i, answer in zip(sample, answers, strict=True):
            results[i].answers[name] = answer
    return results


def _with_past(username: str, person: Person) -> User:
    user = add_user(new_user(username), Role.MEMBER)
    set_consent(user, Consent.ON)
    import_conversations(user, person.conversations)
    while work_on_next():
        pass
    return user


async def _ask(asked: tuple[User, Case]) -> Answer:
    user, case = asked
    conversation = await in_thread(start_conversation, user)
    try:
        answer_id = await running.ask(user, conversation.pk, case.question)
        return await in_thread(_answer, await ended_answer(conversation.pk, answer_id))
    except Refusal as refusal:
        return Answer(refusal.detail, failed=True)
    finally:
        await in_thread(erase, conversation, user)  # or later questions could recall it


def _answer(answer: Turn) -> Answer:
    used = UsedMemory.objects.filter(answer=answer)
    turns = {*used.filter(turn__isnull=False).values_list("turn", flat=True)}
    turns |= {
        *FactSource.objects.filter(fact__in=used.values("fact")).values_list("turn", flat=True)
    }
    ids = ImportedTurn.objects.filter(pk__in=turns).values_list("external_id", flat=True)
    return Answer(
        answer.content, sorted(ids), answer.declined, answer.status != Turn.Status.COMPLETE
    )
