"""The shapes that several doors give: turns, facts and jobs."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import QuerySet

from conversations.assistants.models import DEFAULT_ASSISTANT_ID, Step
from conversations.history.checking.doubts import unsupported_in
from conversations.history.markdown import as_plain, render_answer
from conversations.history.sources import ShownSource, readable_sources
from conversations.memory.facts.timeline import KnownFact, Status, all_facts
from conversations.memory.recall.shown import memories_shown
from conversations.memory.state import state_of
from conversations.models import Job, Rating, Turn
from conversations.operations.queue import sent_to_team
from knowledge.ingestion.describing import language_of
from knowledge.search.hits import Hit
from ragchat.accounts.models import User
from ragchat.base.api import Moment, Shape, one_of, optional
from ragchat.base.prepared import prepared

TurnRole = Annotated[str, one_of(Turn.Role)]


class CitationShape(Shape):
    document_id: UUID | None
    filename: str
    page: int | None
    heading: str
    text: str
    attachment_id: UUID | None
    number: int
    """[1] in the answer names number 1"""
    cited: bool
    """Whether the answer names it, or plainly draws on it"""
    address: str
    """Where its document's source shows it, if anywhere"""
    verified_at: Moment | None
    """When staff verified it, if it is a verified answer"""


class SourceShape(CitationShape):
    passage: int | None


class RememberedShape(Shape):
    kind: Literal["fact", "turn"]
    id: UUID
    text: str


class UsedMemoryShape(RememberedShape):
    said_at: Moment
    why: list[str]
    used: bool
    """Whether the answer drew on it, and was not merely shown it"""
    conversation: UUID | None
    turn: UUID | None


class StepShape(Shape):
    number: int
    server: str | None
    tool: str
    arguments: dict[str, Any]
    status: Annotated[str, one_of([*Step.Status, "stopped"])]
    result: str


class RatingShape(Shape):
    helpful: bool
    comment: str


class TeamReplyShape(Shape):
    text: str
    at: Moment


class AnsweredShape(Shape):
    status: Annotated[str, one_of(Turn.Status)]
    declined: bool
    """Whether nothing was found to answer from"""
    mode: Annotated[str, one_of(Turn.Mode)] | None
    """Who worded an answer"""
    notice: str
    """Why it failed, was quoted or was cut short"""
    general_knowledge: bool
    ai_generated: bool
    model: str
    """The chat model that wrote it, if one did"""
    unsupported: list[str]
    """Its sentences whose figures or quotations are not in what it was given"""


class TurnShape(AnsweredShape):
    id: UUID
    parent: UUID | None
    role: TurnRole
    content: str
    assistant: UUID | None
    outdated: bool
    """Whether a document that it rests on has been replaced since, or has expired"""
    withheld: bool
    """Whether it rests on one that you cannot read now. Its content then says only that."""
    sent_to_team: bool
    handled: bool
    """Whether staff have dealt with what was sent"""
    reply: TeamReplyShape | None
    """What staff replied to its question or report"""
    rating: RatingShape | None
    sources: list[SourceShape]
    memories: list[UsedMemoryShape]
    steps: list[StepShape]
    created_at: Moment
    html: str = optional()
    """An answer's, with ?html=true"""
    language: str = optional()
    """With `html`: a code such as "de", by which to choose a voice. Empty if it is unclear."""
    versions: list[UUID] = optional()
    """In a list, at a fork: its own id and its siblings', oldest first"""


class OriginShape(Shape):
    turn: UUID
    conversation: UUID
    quote: str
    said_at: Moment


class FactShape(Shape):
    id: UUID
    text: str
    status: Annotated[str, one_of(Status)]
    sources: list[UUID]
    """The turns that it came from"""
    origins: list[OriginShape]
    names: list[str]
    """The people, places and things that link it to other facts"""
    pinned: bool
    core: bool
    sensitive: bool
    by_hand: bool
    project: UUID | None
    held_from: Moment
    held_until: Moment | None
    expires_at: Moment | None


class JobShape(Shape):
    id: UUID
    status: Annotated[str, one_of(Job.Status)]
    progress: int
    error: str
    created_at: Moment


def describe_turn(turn: Turn, html: bool = False) -> TurnShape:
    return describe_turns([turn], html)[0]


def describe_turns(turns: Sequence[Turn], html: bool = False) -> list[TurnShape]:
    """Turns of one person, from `turns_among` or `load_answer`."""
    sources, sent = readable_sources(turns), sent_to_team(turns)
    memories, steps = _memories_used(turns, html), steps_of(turns)
    ratings = {each.answer_id: each for each in _ratings([turn.pk for turn in turns])}
    described = []
    for turn in turns:
        is_answer = turn.role == Turn.Role.ASSISTANT
        shape = TurnShape.of(
            turn,
            parent=turn.parent_id,
            mode=turn.mode or None,
            ai_generated=is_answer,
            unsupported=unsupported_in(turn.content, turn.doubts),
            assistant=(turn.assistant_id or DEFAULT_ASSISTANT_ID) if turn.mode else None,
            sent_to_team=turn.parent_id in sent,
            handled=turn.parent_id in sent and sent[turn.parent_id].handled,
            reply=getattr(sent.get(turn.parent_id), "reply", None),
            rating=ratings.get(turn.pk),
            sources=_describe_sources(sources[turn.pk]),
            memories=memories[turn.pk],
            steps=steps[turn.pk],
        )
        if html and is_answer:
            numbers = [source.number for source in shape.sources]
            shape.html = render_answer(turn.content, numbers, turn.doubts)
            shape.language = language_of([turn.content])
        described.append(shape)
    return described


@prepared
def _ratings(answers: Sequence[UUID]) -> QuerySet[Rating]:
    return Rating.objects.filter(answer__in=answers)


def sources_of(answer: Turn) -> list[SourceShape]:
    return _describe_sources(readable_sources([answer])[answer.pk])


def steps_of(turns: Collection[Turn]) -> dict[UUID, list[StepShape]]:
    answers = {turn.pk: turn for turn in turns if turn.has_steps}
    described = defaultdict(list)
    for step in Step.objects.filter(answer__in=answers) if answers else ():
        is_cut_off = step.status in Step.OPEN and answers[step.answer_id].status != "streaming"
        status, arguments = "stopped" if is_cut_off else step.status, json.loads(step.arguments)
        described[step.answer_id].append(
            StepShape.of(step, server=step.server or None, arguments=arguments, status=status)
        )
    return described


def describe_facts(user: User, fact_ids: Collection[UUID]) -> list[FactShape]:
    facts = all_facts(state_of(user.pk))
    return [describe_fact(fact) for fact in reversed(facts) if fact.row.pk in fact_ids]


def describe_fact(fact: KnownFact) -> FactShape:
    return FactShape.of(
        fact.row,
        status=fact.status,
        names=list(fact.names),
        sources=[origin.turn for origin in fact.origins],
        origins=fact.origins,
        project=None if None in fact.scopes else min(filter(None, fact.scopes)),
        held_from=fact.times[0],
        held_until=fact.held_until,
    )


def sources_shown(hits: Sequence[Hit]) -> list[SourceShape]:
    """Those of an answer that is being written here, as they were stored."""
    return [
        SourceShape.of(
            hit,
            number=number,
            cited=False,
            document_id=None if hit.attached else hit.document_id,
            attachment_id=hit.document_id if hit.attached else None,
            passage=None if hit.attached else hit.passage_id,
        )
        for number, hit in enumerate(hits, 1)
    ]


def _describe_sources(sources: list[ShownSource]) -> list[SourceShape]:
    return [SourceShape(**source._asdict(), passage=source.passage_id) for source in sources]


def _memories_used(turns: Sequence[Turn], for_page: bool) -> dict[UUID, list[UsedMemoryShape]]:
    described = defaultdict(list)
    for memory in memories_shown([turn for turn in turns if not turn.withheld]):
        # A page shows a snippet, where an answer's Markdown would be stray marks.
        is_markdown = for_page and memory.role == Turn.Role.ASSISTANT
        shape = UsedMemoryShape.of(
            memory,
            kind="fact" if memory.fact else "turn",
            id=memory.fact or memory.turn,
            text=as_plain(memory.text) if is_markdown else memory.text,
            why=memory.why.split(),
        )
        described[memory.answer].append(shape)
    return described
