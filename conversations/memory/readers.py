"""Has a batch of one conversation's messages read: by the chat model, or else by the rules."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from conversations.memory.facts.timeline import KnownFact, Status, facts_in, scope_of_conversation
from conversations.memory.models import Learning, MemoryState
from conversations.memory.reading.by_model import LETTERS, Said, prompt_for, read_by_model
from conversations.memory.reading.claims import MAX_FACT_LENGTH, Claim, Reading, overlap
from conversations.memory.reading.commands import Remember, command_in
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.forms import UnusableReply
from conversations.memory.reading.rules import claim_of, read_by_rules
from conversations.memory.recall.search import is_plainly_about, rank_facts, vector_for
from conversations.memory.recall.usable import usable_in
from conversations.memory.state import state_of
from conversations.memory.yielding import between_answers
from conversations.models import Conversation, Turn
from ragchat.base.threads import run_from_job
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.prompts import prompt_budget
from ragchat.inference.providers import reading_model
from ragchat.inference.tokens import estimate_tokens

_ATTEMPTS = 2
_FEW = 4  # messages, and facts beside them, that a small model is shown at once
_MOST_FACTS = 30
_LABEL_TOKENS = 15
# These would come again with the same request. Any other is the server's, and is waited out.
_OF_THE_REQUEST = (
    *("rejected", "context_overflow", "filtered", "bad_response"),
    *("empty", "only_reasoning", "silent", "deadline"),
)


@dataclass(frozen=True)
class Batch:
    turns: Sequence[Turn]
    readings: dict[UUID, Reading]
    state: Learning.State


def read_batch(conversation: Conversation, turns: Sequence[Turn], spent: Counter[str]) -> Batch:
    """As many of the first turns as go in one request. Raises EmbedderUnavailable."""
    model = reading_model()
    if model is None or not any(map(_is_to_be_read, turns)):
        return _by_rules(turns, Learning.State.READ if model else Learning.State.DONE)
    try:
        return _by_model(model, conversation, turns, spent)
    except ChatError:
        return Batch(turns, {}, Learning.State.MODEL_FAILED)


def claims_asked_for(command: Remember, turn: Turn) -> tuple[Claim, ...]:
    """ "Remember that I am Sam and I live in York" is two facts; anything else is kept whole."""
    several = read_by_rules(command.statement, turn.created_at).claims
    return several if len(several) > 1 else (claim_of(command.statement, turn.created_at),)


def _is_to_be_read(turn: Turn) -> bool:
    if turn.role != Turn.Role.USER or holds_secret(turn.content):
        return False
    command = command_in(turn.content)
    return command is None or isinstance(command, Remember)


def _by_rules(turns: Sequence[Turn], state: Learning.State) -> Batch:
    return Batch(turns, {t.pk: _rules_reading(t) for t in turns if _is_to_be_read(t)}, state)


def _rules_reading(turn: Turn) -> Reading:
    command = command_in(turn.content)
    if isinstance(command, Remember) and len(command.statement) <= MAX_FACT_LENGTH:
        return Reading(claims_asked_for(command, turn))
    return read_by_rules(turn.content, turn.created_at)


def _by_model(
    model: ChatModel, conversation: Conversation, turns: Sequence[Turn], spent: Counter[str]
) -> Batch:
    info, before = run_from_job(model.describe()), state_of(conversation.owner_id)
    room = prompt_budget(info) - sum(estimate_tokens(each.content) for each in prompt_for([], []))
    unread = list(filter(_is_to_be_read, turns))
    most = len(LETTERS) if info.is_capable else _FEW
    messages = unread[: _fitting([turn.content for turn in unread[:most]], room * 3 // 4)]
    taken = max(len(messages), 1)  # one that is too long for the model is left to the rules
    turns = turns[: turns.index(unread[taken])] if unread[taken:] else turns
    known = _nearest(
        before, conversation, messages, _MOST_FACTS if info.is_capable else _FEW, room // 4
    )
    said = [Said(turn.content, turn.created_at) for turn in messages]

    def may_send() -> bool:
        now = state_of(before.pk)
        is_same = (now.removals, now.facts_version) == (before.removals, before.facts_version)
        return model is reading_model() and now.is_active and is_same

    for _ in range(_ATTEMPTS if messages else 0):
        try:
            read = between_answers(lambda: read_by_model(model, said, known, spent), may_send)
        except (UnusableReply, ChatError) as error:
            if isinstance(error, ChatError) and error.kind not in _OF_THE_REQUEST:
                raise
            continue
        if not info.is_capable:
            read = list(map(_beside_the_rules, read, messages))
        readings = {turn.pk: reading for turn, reading in zip(messages, read, strict=True)}
        return Batch(turns, readings, Learning.State.READ)
    return _by_rules(turns, Learning.State.STOOD_IN)


def _fitting(texts: Sequence[str], tokens: int) -> int:
    for count, text in enumerate(texts):
        if (tokens := tokens - estimate_tokens(text) - _LABEL_TOKENS) < 0:
            return count
    return len(texts)


def _nearest(
    state: MemoryState, conversation: Conversation, messages: Sequence[Turn], most: int, tokens: int
) -> list[Claim]:
    """What waits is shown only beside its own conversation, where it may be corrected."""
    scope = scope_of_conversation(conversation)
    usable, unread = {f.row.pk for f in usable_in(state, scope).current}, {t.pk for t in messages}

    def is_from_here(fact: KnownFact) -> bool:
        return any(origin.conversation == conversation.pk for origin in fact.origins)

    facts = {
        fact.row.pk: fact
        for fact in facts_in(state, scope)
        if fact.row.pk in usable or (fact.status == Status.PROPOSED and is_from_here(fact))
        if not fact.origins or not unread.issuperset(origin.turn for origin in fact.origins)
    }
    scores = dict.fromkeys(facts, 0.0)
    shown = {pk for pk, fact in facts.items() if not fact.row.sensitive or is_from_here(fact)}
    texts = [fact.row.text for fact in facts.values()]
    must_choose = len(facts) > min(len(shown), _fitting(texts[:most], tokens))
    for turn in messages if must_choose else ():
        for each in rank_facts(list(facts.values()), turn.content, vector_for(turn.content)):
            scores[each.id] = max(scores[each.id], each.score + is_from_here(facts[each.id]))
            if is_plainly_about(turn.content, each):
                shown.add(each.id)
    best = [facts[pk] for pk in sorted(facts, key=lambda pk: -scores[pk]) if pk in shown][:most]
    return [
        Claim(f.row.text, "", f.row.topic, f.row.value, sensitive=f.row.sensitive, names=f.names)
        for f in best[: _fitting([each.row.text for each in best], tokens)]
    ]


def _beside_the_rules(reading: Reading, turn: Turn) -> Reading:
    """A small model misses much, so it may only add to what they find."""
    rules = _rules_reading(turn)
    more = [c for c in reading.claims if not any(overlap(c.quote, r.quote) for r in rules.claims)]
    more = [replace(claim, sensitive=claim.sensitive or rules.is_private) for claim in more]
    return Reading((*rules.claims, *more), reading.is_private or rules.is_private)
