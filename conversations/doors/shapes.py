"""Conversations and turns as clients see them, on REST and on the socket alike."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from conversations.assistants.models import DEFAULT_ASSISTANT_ID, Step
from conversations.history.markdown import render_answer
from conversations.history.sources import readable_sources
from conversations.memory.facts.timeline import KnownFact, all_facts
from conversations.memory.models import FactSource, UsedMemory
from conversations.memory.state import state_of
from conversations.models import Conversation, Rating, SentQuestion, Source, Turn
from ragchat.accounts.models import User


def describe_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": str(conversation.pk),
        "title": conversation.title,
        "project": conversation.project_id and str(conversation.project_id),
        "assistant": str(conversation.assistant_id or DEFAULT_ASSISTANT_ID),
        "temporary": conversation.temporary,
        "pinned": conversation.pinned,
        "created_at": conversation.created_at.isoformat(),
        "updated_at": conversation.updated_at.isoformat(),
    }


def describe_rating(rating: Rating | None) -> dict[str, Any] | None:
    return {"helpful": rating.helpful, "comment": rating.comment} if rating else None


def describe_turn(turn: Turn, html: bool = False) -> dict[str, Any]:
    return describe_turns([turn], html)[0]


def describe_turns(turns: Sequence[Turn], html: bool = False) -> list[dict[str, Any]]:
    """Turns of one person, loaded together with their ratings."""
    sources = readable_sources(turns)
    questions = [turn.parent_id for turn in turns if turn.role == Turn.Role.ASSISTANT]
    sent = set(
        SentQuestion.objects.filter(question__in=questions).values_list("question", flat=True)
    )
    memories, steps = _memories_used(turns), steps_of(turns)
    return [
        _describe_turn(turn, sources[turn.pk], turn.parent_id in sent, html)
        | {"memories": memories[turn.pk], "steps": steps[turn.pk]}
        for turn in turns
    ]


def describe_sources(answer: Turn) -> list[dict[str, Any]]:
    return [_describe_source(source) for source in readable_sources([answer])[answer.pk]]


def _memories_used(turns: Sequence[Turn]) -> dict[UUID, list[dict[str, Any]]]:
    """Read from the facts and turns themselves, so that no copy outlives them."""
    used = UsedMemory.objects.filter(answer__in=turns).select_related("fact", "turn")
    sources = FactSource.objects.filter(fact__in=[each.fact_id for each in used if each.fact_id])
    in_order = sources.select_related("turn").order_by("turn__created_at")
    latest = {source.fact_id: source.turn for source in in_order}
    memories = defaultdict(list)
    for each in used:
        origin = latest.get(each.fact_id) if each.fact_id else each.turn
        if not (each.turn and each.turn.forgotten):
            memories[each.answer_id].append(_describe_memory(each, origin))
    return memories


def _describe_memory(used: UsedMemory, origin: Turn | None) -> dict[str, Any]:
    if used.fact:
        said_at = (origin or used.fact).created_at
        kind, pk, text = "fact", used.fact.pk, used.fact.text
    else:
        assert origin is not None
        kind, pk, text, said_at = "turn", origin.pk, origin.content, origin.created_at
    return {
        "kind": kind,
        "id": str(pk),
        "text": text,
        "said_at": said_at.isoformat(),
        "why": used.why.split(),
        "conversation": origin and str(origin.conversation_id),
        "turn": origin and str(origin.pk),
    }


def _describe_turn(turn: Turn, sources: list[Source], sent: bool, html: bool) -> dict[str, Any]:
    described = {
        "id": str(turn.pk),
        "parent": turn.parent_id and str(turn.parent_id),
        "role": turn.role,
        "content": turn.content,
        "status": turn.status,
        "declined": turn.declined,
        "sent_to_team": sent,
        "rating": describe_rating(getattr(turn, "rating", None)),
        "mode": turn.mode or None,
        "ai_generated": turn.role == Turn.Role.ASSISTANT,
        "assistant": str(turn.assistant_id or DEFAULT_ASSISTANT_ID) if turn.mode else None,
        "general_knowledge": turn.general_knowledge,
        "notice": turn.notice,
        "sources": [_describe_source(source) for source in sources],
        "created_at": turn.created_at.isoformat(),
    }
    if html and turn.role == Turn.Role.ASSISTANT:
        described["html"] = render_answer(turn.content, [source.number for source in sources])
    return described


def _describe_source(source: Source) -> dict[str, Any]:
    return {
        "number": source.number,
        "passage": source.passage_id,
        "document_id": source.document_id and str(source.document_id),
        "attachment_id": source.attachment_id and str(source.attachment_id),
        "filename": source.filename,
        "page": source.page,
        "heading": source.heading,
        "text": source.text,
        "cited": source.cited,
    }


def describe_facts(user: User, fact_ids: Collection[UUID]) -> list[dict[str, Any]]:
    facts = all_facts(state_of(user.pk))
    return [describe_fact(fact) for fact in reversed(facts) if fact.row.pk in fact_ids]


def describe_fact(fact: KnownFact) -> dict[str, Any]:
    row = fact.row
    project = None if None in fact.scopes else min(filter(None, fact.scopes))
    return {
        "id": str(row.pk),
        "text": row.text,
        "status": fact.status,
        "sources": [str(origin.turn) for origin in fact.origins],
        "origins": [
            {
                "turn": str(origin.turn),
                "conversation": str(origin.conversation),
                "quote": origin.quote,
                "said_at": _moment(origin.said_at),
            }
            for origin in fact.origins
        ],
        "pinned": row.pinned,
        "core": row.core,
        "sensitive": row.sensitive,
        "by_hand": row.by_hand,
        "project": project and str(project),
        "held_from": _moment(fact.times[0]),
        "held_until": _moment(fact.held_until),
        "expires_at": _moment(row.expires_at),
    }


def _moment(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def steps_of(turns: Collection[Turn]) -> dict[UUID, list[dict[str, Any]]]:
    """As clients see them."""
    answers = {turn.pk: turn for turn in turns if turn.has_steps}
    described = defaultdict(list)
    for step in Step.objects.filter(answer__in=answers) if answers else ():
        is_cut_off = step.status in Step.OPEN and answers[step.answer_id].status != "streaming"
        described[step.answer_id].append(
            {
                "number": step.number,
                "server": step.server or None,
                "tool": step.tool,
                "arguments": json.loads(step.arguments),
                "status": "stopped" if is_cut_off else step.status,
                "result": step.result,
            }
        )
    return described
