"""The conversation before a question: its summary, and every turn of its branch since."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from conversations.assistants.models import Step
from conversations.history.checking.doubts import unsupported_in
from conversations.history.citations import without_citations
from conversations.history.standing import NO_GROUNDS, Grounds, from_json, grounds_of, standings
from conversations.history.tree import branch_ids
from conversations.models import Conversation, Turn, without_forgotten
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared
from ragchat.inference.providers import NOTHING, Kept

# Summaries keep a window far shorter. This is for when they lag, as just after an import.
MOST_TURNS = 80


@dataclass(frozen=True)
class PastTurn:
    id: UUID
    role: str
    content: str
    declined: bool = False
    mode: str = ""
    tool_results: str = ""  # a question's: what outside tools returned for its answer
    was_served_by_a_tool: bool = False  # not if each of those calls failed or was denied
    grounds: Grounds = NO_GROUNDS
    unsupported: tuple[str, ...] = ()
    after_memory: bool = False

    @property
    def without_doubts(self) -> str:
        """So that a figure does not become true by being said twice."""
        text = self.content
        for sentence in self.unsupported:
            text = text.replace(without_citations(sentence), "")
        return text


@dataclass(frozen=True)
class Window:
    turns: tuple[PastTurn, ...] = ()
    summary: str = ""
    start: int = 0  # the turns numbered below this are in it only through the summary, if at all
    summary_grounds: Grounds = NO_GROUNDS
    summary_after_memory: bool = False


def load_window(user: User, question: Turn, kept: Kept = NOTHING) -> Window:
    """Oldest first. Old citation numbers go, since they would be taken for the new sources'."""
    ids = branch_ids(question.parent_id, MOST_TURNS)
    if not ids:
        return Window()
    found = summary_of.first(question.conversation_id)
    summary, covered, stored, has_memory = found or ("", 0, [], False)
    grounds, summary_grounds = grounds_of(ids), from_json(stored)
    lapsed = standings(user.pk, {question.conversation_id: summary_grounds, **grounds}, kept)
    if lapsed[question.conversation_id] or (kept.memory and has_memory):  # the turns stand in
        summary, covered, summary_grounds, has_memory = "", 0, NO_GROUNDS, False
    read = _turns([pk for pk in ids if not lapsed[pk]], covered, kept.memory)
    # The steps of a forgotten answer are forgotten with it.
    with_steps = [pk for pk, _, _, spans, *_, has_steps in read if has_steps and not spans]
    results: dict[UUID, str] = {}
    served: set[UUID | None] = set()
    if with_steps:
        steps = Step.objects.filter(answer__in=with_steps)
        done = steps.filter(status=Step.Status.DONE).exclude(server="")
        results, served = _tool_results(steps), set(done.values_list("answer__parent", flat=True))
        # A call's arguments may hold a document's words, and they are sent with the question.
        callers = steps.exclude(server="").values_list("answer__parent", "answer")
        grounds |= {question: grounds.get(answer, NO_GROUNDS) for question, answer in callers}
    turns = tuple(
        PastTurn(
            pk,
            role,
            text if role == "user" else without_citations(text),
            declined,
            mode,
            results.get(pk, ""),
            pk in served,
            grounds.get(pk, NO_GROUNDS),
            tuple(unsupported_in(said, doubts)),
            after_memory,
        )
        for pk, role, said, spans, declined, mode, doubts, after_memory, _ in read
        if (text := without_forgotten(said, spans))
    )
    return Window(turns, summary, covered + 1 if covered else 0, summary_grounds, has_memory)


@prepared
def summary_of(conversation_id: UUID) -> QuerySet[Conversation, Any]:
    summarised = Conversation.objects.filter(pk=conversation_id, summary__isnull=False)
    columns = ("text", "last_turn__number", "grounds", "after_memory")
    return summarised.values_list(*(f"summary__{each}" for each in columns))


@prepared
def _turns(ids: Sequence[UUID], covered: int, without_memory: bool) -> QuerySet[Turn, Any]:
    rows = Turn.objects.filter(pk__in=ids, number__gt=covered).exclude(status=Turn.Status.FAILED)
    rows = rows.exclude(after_memory=True) if without_memory else rows
    return rows.order_by("number").values_list(
        *("pk", "role", "content", "forgotten", "declined", "mode", "doubts"),
        *("after_memory", "has_steps"),
    )


def _tool_results(steps: QuerySet[Step]) -> dict[UUID, str]:
    """What outside tools returned, for later prompts, by the question that led to it."""
    lines = defaultdict(list)
    outside = steps.exclude(server="").exclude(status__in=Step.OPEN)
    for question, tool, arguments, result in outside.values_list(
        "answer__parent", "tool", "arguments", "result"
    ):
        lines[question].append(f"{tool}({arguments}): {result}")
    return {question: "\n".join(each) for question, each in lines.items()}
