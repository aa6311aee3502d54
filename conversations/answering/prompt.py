"""Fits instructions, recent turns, sources and the question into a token budget.

What changes with every question comes last, so that a server's prefix cache can be used.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from conversations.answering.evidence import Evidence
from conversations.answering.memory_lines import fit_recollection
from conversations.answering.sources import fit_sources
from conversations.answering.widening import in_turn
from conversations.history.window import PastTurn
from conversations.memory.recall.search import Memory
from knowledge.search.hits import Hit
from ragchat.inference.chat_requests import Message
from ragchat.inference.prompts import DECLINED, inert
from ragchat.inference.tokens import cut_to_tokens, estimate_tokens

SOURCE_TOKENS = 6700  # by an estimate that errs high, so about 5,000
_PICTURE_TOKENS = 1600  # about what the large providers count for one of ours
_CAPTION = "(This picture is source [{}]. That source's text was read from it by OCR, and may err.)"
_MESSAGE_OVERHEAD = 8  # what a chat template adds
_SHORTEST_CUT = 32
_ABOUT_FRAME = "\n\nAbout the user:\n<memory>\n{}\n</memory>"
_SUMMARY_FRAME = "\n\nEarlier in this conversation:\n<summary>\n{}\n</summary>"
_MEMORY_FRAME = "<memory>\n{}\n</memory>\n\n"
_RESULTS_FRAME = "\n\nTools returned:\n<result>\n{}\n</result>"
_SOURCES_FRAME = "<sources>\n{}\n</sources>\n\n"


@dataclass(frozen=True)
class Brief:
    """What differs between a capable model and a small one."""

    instructions: str
    sources: Sequence[Hit] = ()  # the most needed first
    spread_over: int = 0  # the passages that they stand for, if they are taken from start to end
    cue: str = ""  # stands before the message
    marks_memories: bool = False
    all_recalled: bool = False  # or only the memories that are close to the question


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    sources: tuple[Hit, ...]
    memories: tuple[Memory, ...]
    turn_ids: tuple[UUID, ...]
    tokens: int
    notice: str = ""
    pictures: tuple[UUID, ...] = ()


def build_prompt(evidence: Evidence, brief: Brief, budget: int, extra: str = "") -> Prompt:
    """`extra` is the instructions of an assistant and a project."""
    seen = list(evidence.pictures)[: max(budget // 2 // _PICTURE_TOKENS, 1)]
    budget = max(budget - len(seen) * _PICTURE_TOKENS, budget // 2)
    found = evidence.recollection if brief.all_recalled else evidence.recollection.narrowed()
    fitted = fit_recollection(found, budget, brief.marks_memories)
    system = f"{brief.instructions}\n\n{cut_to_tokens(extra, budget // 3)}".strip()
    system += _ABOUT_FRAME.format(fitted.about) * bool(fitted.standing)
    if summary := evidence.window.summary:
        system += _SUMMARY_FRAME.format(cut_to_tokens(inert(summary), budget // 6))
    left = (
        budget
        - _cost(system)
        - _cost(_SOURCES_FRAME + _MEMORY_FRAME + brief.cue + fitted.remembered)
    )
    whole = inert(evidence.question)
    question = cut_to_tokens(whole, max(left * 2 // 3, 50))
    left -= estimate_tokens(question)

    texts = {turn.id: _text_of(turn, DECLINED in system) for turn in evidence.window.turns}
    window_tokens = evidence.tuning.window_tokens
    costs = {pk: _cost(text) for pk, text in texts.items()}
    wanted = min(sum(costs.values()), window_tokens, left // 2)
    needed = in_turn([*evidence.openings_of(seen), *brief.sources]) if seen else brief.sources
    for_sources = min(left - wanted, SOURCE_TOKENS)
    sources, listed, spare = fit_sources(needed, for_sources)
    left -= for_sources - spare
    turns, in_turns = _fit_window(evidence.window.turns, texts, costs, min(left, window_tokens))

    quoted = _SOURCES_FRAME.format(listed) * bool(sources)
    quoted += _MEMORY_FRAME.format(fitted.remembered) * bool(fitted.recalled)
    numbers = {hit.document_id: n for n, hit in reversed(list(enumerate(sources, 1)))}
    seen = [pk for pk in seen if pk in numbers]
    pictures = tuple((_CAPTION.format(numbers[pk]), evidence.pictures[pk]) for pk in seen)
    last = Message("user", quoted + brief.cue + question, pictures=pictures)
    notices = [fitted.notice]
    if question != whole:
        notices.append("The model could read only the start of your message.")
    if estimate_tokens(extra) > budget // 3:
        notices.append("The model had room for only the start of its instructions.")
    if len(sources) < brief.spread_over:
        notices.append(f"The model read {len(sources)} of {brief.spread_over:,} passages.")
    notice = " ".join(filter(None, notices))
    messages = (Message("system", system), *turns.values(), last)
    memories = (*fitted.standing, *fitted.recalled)
    tokens = budget - left + in_turns + len(seen) * _PICTURE_TOKENS
    return Prompt(messages, sources, memories, tuple(turns), tokens, notice, tuple(seen))


def _text_of(turn: PastTurn, marks_declines: bool) -> str:
    """A model that saw its earlier declines without the mark would leave it out too."""
    results = _RESULTS_FRAME.format(inert(turn.tool_results)) if turn.tool_results else ""
    return f"{DECLINED} " * (turn.declined and marks_declines) + inert(turn.content) + results


def _fit_window(
    window: Sequence[PastTurn], texts: dict[UUID, str], costs: dict[UUID, int], budget: int
) -> tuple[dict[UUID, Message], int]:
    """Every turn, so that none falls between it and the summary. The longest are cut to fit."""
    turns = list(window)
    while sum(min(costs[turn.id], _SHORTEST_CUT) for turn in turns) > budget:
        del turns[0]
    longest = budget
    for left, cost in zip(
        range(len(turns), 0, -1), sorted(costs[t.id] for t in turns), strict=True
    ):
        if cost * left > budget:
            longest = budget // left
            break
        budget -= cost
    if len(turns) < len(window) and turns and turns[0].role != "user":
        del turns[0]
    too_long = (turn.id for turn in turns if costs[turn.id] > longest)
    texts = texts | {pk: cut_to_tokens(texts[pk], longest - _MESSAGE_OVERHEAD) for pk in too_long}
    messages = {turn.id: Message(turn.role, texts[turn.id]) for turn in turns}
    return messages, sum(min(costs[pk], longest) for pk in messages)


def _cost(content: str) -> int:
    return estimate_tokens(content) + _MESSAGE_OVERHEAD
