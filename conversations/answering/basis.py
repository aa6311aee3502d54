"""Narrows an ended answer's basis, from all that it was shown to what it rests on."""

import json
from collections.abc import Collection

from conversations.answering.exchange import Draft, Exchange
from conversations.history.resting import Shown, Written, rests_on
from conversations.history.standing import NO_GROUNDS, Ground, Grounds, ground_of, grounds_of
from conversations.models import Turn
from knowledge.search.hits import Hit
from knowledge.search.terms import distinct_terms

_SUMMARY = Ground(None, None, -1)  # stands in for whichever answers the summary drew on


def grounds_kept(exchange: Exchange, draft: Draft, cited: Collection[int]) -> Grounds:
    if draft.mode == Turn.Mode.QUOTED:
        return frozenset(map(ground_of, draft.sources))
    if draft.mode == Turn.Mode.RECALLED:
        return NO_GROUNDS.union(*(memory.grounds for memory in draft.memories))
    if draft.mode != Turn.Mode.MODEL or not draft.grounds:
        return NO_GROUNDS
    written, earlier = _written(exchange, draft, cited), Shown()
    for turn in draft.turns:
        earlier.add(turn.grounds, turn.tool_results or turn.content)
    for memory in draft.memories:
        earlier.add(memory.grounds, memory.text)
    if draft.window.summary_grounds:
        earlier.add(frozenset([_SUMMARY]), draft.window.summary)
    kept = rests_on(written, earlier)
    if _SUMMARY in kept:
        del earlier.terms[frozenset([_SUMMARY])]
        _add_summarised(earlier, exchange.answer, draft)
        kept = rests_on(written, earlier)
    kept |= {Ground(None, pk) for pk in draft.pictures}  # no words tell what it took from those
    # A rewording may keep the figures of one document and no word of another.
    return kept | written.follows if not cited and kept & written.follows else kept


def _written(exchange: Exchange, draft: Draft, cited: Collection[int]) -> Written:
    has_steps = draft.figures.get("steps")
    steps = [each.arguments for each in exchange.answer.steps.all()] if has_steps else []
    # A step that names a file repeats that much of it.
    names = [name for step in steps if (name := str(json.loads(step).get("document") or ""))]
    named = [
        number
        for number, hit in enumerate(draft.sources, 1)
        if any(name.casefold() in f"{hit.filename}\n{hit.title}".casefold() for name in names)
    ]
    own = [turn.content for turn in draft.turns if turn.role == Turn.Role.USER]
    own += [memory.text for memory in draft.memories if memory.role == Turn.Role.USER]
    may_reword = draft.turns and draft.text and not draft.declined and not draft.is_small_talk
    return Written(
        "\n\n".join([draft.text, *steps]),
        "\n".join([exchange.question.content, *own]),
        [(ground_of(hit), f"{_label_of(hit)}\n{hit.text}") for hit in draft.sources],
        {*cited, *named},
        draft.turns[-1].grounds if may_reword else NO_GROUNDS,
        list(map(_terms_shown, draft.sources)),
    )


def _terms_shown(hit: Hit) -> set[str]:
    """Empty if they have to be read. The index counts a footnote's mark as a figure."""
    are_known = hit.terms and "[" not in hit.text
    return distinct_terms(_label_of(hit)).union(hit.terms.split()) if are_known else set()


def _label_of(hit: Hit) -> str:
    return f"{hit.filename}\n{hit.title}\n{hit.heading}"


def _add_summarised(earlier: Shown, answer: Turn, draft: Draft) -> None:
    covered = Turn.objects.filter(
        conversation=answer.conversation_id, off_branch=False, number__lt=draft.window.start
    )
    grounds = grounds_of(covered)
    for pk, content in covered.filter(role=Turn.Role.ASSISTANT).values_list("pk", "content"):
        if grounds.get(pk, NO_GROUNDS) <= draft.window.summary_grounds:
            earlier.add(grounds.get(pk, NO_GROUNDS), content)
