"""Holds a suite's conversations with the product, each turn after its own earlier answers."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from io import StringIO
from pathlib import Path

from django.core.management import CommandError, call_command

from conversations.answering import running
from conversations.answering.running import ended_answer
from conversations.evaluation.conversation.suite import Case, Suite
from conversations.evaluation.files import BadSuite
from conversations.evaluation.progress import work_through
from conversations.history.citations import without_citations
from conversations.history.conversations import start_conversation
from conversations.models import Conversation, Trace, Turn
from knowledge.models import Document
from ragchat.accounts.models import Role
from ragchat.accounts.users import add_user, new_user
from ragchat.base.errors import Refusal
from ragchat.base.threads import in_thread
from ragchat.inference.configured import chat_model


@dataclass(frozen=True)
class Result:
    answer: str = ""
    mode: str = ""
    declined: bool = False
    failed: bool = False
    notice: str = ""
    cited: list[str] = field(default_factory=list)  # file names
    given: list[str] = field(default_factory=list)  # the sources and earlier turns of its prompt
    prompt_characters: int | None = None
    model_error: str = ""


@dataclass(frozen=True)
class Run:
    results: list[Result]
    has_model: bool
    not_indexed: list[str]  # as `ragchat ingest` words it

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Run":
        run = json.loads(text)
        return cls(**run | {"results": [Result(**result) for result in run["results"]]})


def run_suite(suite: Suite, at_once: int) -> Run:
    """Only for a throwaway store: nothing is removed afterwards."""
    not_indexed = _ingest(suite.documents)
    held = work_through("Conversations", _converse, suite.conversations, at_once)
    return Run([each for results in held for each in results], bool(chat_model()), not_indexed)


def _ingest(folder: Path) -> list[str]:
    """By the command itself, so that files are named, skipped and refused just as they would be."""
    output = StringIO()
    with suppress(CommandError):  # it only sums up the lines
        call_command("ingest", folder, stdout=output, stderr=output, no_color=True)
    lines = output.getvalue().splitlines()
    faults = sorted(line for line in lines if line.startswith(("failed: ", "skipped: ")))
    if not Document.objects.filter(status=Document.Status.READY).exists():
        raise BadSuite(folder, "\n".join(["No file in it could be indexed.", *faults]))
    return faults


async def _converse(cases: Sequence[Case]) -> list[Result]:
    conversation = await in_thread(_start, cases[0].conversation)
    return [await _ask(conversation, case.question) for case in cases]


def _start(number: int) -> Conversation:
    """Each has a member of its own, so that nothing is remembered from one to another."""
    return start_conversation(add_user(new_user(f"evaluation-{number}"), Role.MEMBER))


async def _ask(conversation: Conversation, question: str) -> Result:
    try:
        answer_id = await running.ask(conversation.owner, conversation.pk, question)
        return await in_thread(_result, await ended_answer(conversation.pk, answer_id))
    except Refusal as refusal:
        return Result(failed=True, notice=refusal.detail)


def _result(answer: Turn) -> Result:
    figures = Trace.objects.get(answer=answer).figures
    sources = answer.sources.select_related("document")
    earlier = Turn.objects.filter(used_in__answer=answer).exclude(
        children=answer
    )  # not its question
    given = [f"{each.filename}\n{each.heading}\n{each.text}" for each in sources]
    given += [without_citations(turn.content) for turn in earlier]
    return Result(
        answer=answer.content,
        mode=answer.mode,
        declined=answer.declined,
        failed=answer.status != Turn.Status.COMPLETE,
        notice=answer.notice,
        cited=list(dict.fromkeys(each.filename for each in sources if each.cited)),
        given=given if answer.mode == Turn.Mode.MODEL else [],
        prompt_characters=figures.get("prompt_characters"),
        model_error=figures.get("model_error", ""),
    )
