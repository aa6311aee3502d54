"""Obeys "remember that…", "forget that…" and "what do you know about me?".

No model words these replies, so that each says what really happened.
"""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from django.db import transaction

from conversations.answering.exchange import Exchange
from conversations.answering.replies import Reply
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllMemory, Memories
from conversations.history.markdown import as_markdown
from conversations.history.tree import branch_ids
from conversations.memory.facts.changes import MAX_FACT_LENGTH, NO_SECRETS, candidate, store_facts
from conversations.memory.facts.timeline import (
    KnownFact,
    Status,
    facts_in,
    scope_of_conversation,
    withdrawn_in,
)
from conversations.memory.learning import announce, claims_asked_for
from conversations.memory.models import Consent, Learning, MemoryState
from conversations.memory.reading.commands import Forget, Recite, Remember
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.recall.search import (
    as_memory,
    on_other_branches,
    rank_facts,
    recall_turns,
    stored_reach,
    subject_of,
    vector_for,
)
from conversations.memory.state import lock_memory, state_of
from conversations.models import Turn
from knowledge.search.terms import terms_of
from ragchat.base.errors import NotFound

_MOST_LISTED = 40
_MOST_TURNS_FORGOTTEN = 50
_WHERE = "You can change that on the Memory page."


def obey(exchange: Exchange, command: Remember | Forget | Recite) -> Reply:
    state = state_of(exchange.user.pk)
    if exchange.question.conversation.temporary:
        return Reply("This is a temporary chat, which neither uses nor changes your memory.")
    match command:
        case Remember():
            return _remember(exchange, state, command)
        case Forget():
            return _forget(exchange, state, command)
        case Recite():
            return _recite(exchange, state)


def _remember(exchange: Exchange, state: MemoryState, command: Remember) -> Reply:
    question = exchange.question
    if holds_secret(question.content):
        return Reply(f"I have not remembered that. {NO_SECRETS}")
    if not question.conversation.feeds_memory:
        return Reply("I have not remembered that, because this chat is kept out of memory.")
    if not state.is_active:
        return Reply(f"I have not remembered that, because memory is {state.in_force}. {_WHERE}")
    if len(command.statement) > MAX_FACT_LENGTH:
        return Reply(f"That is too long to remember. Keep it under {MAX_FACT_LENGTH} characters.")
    trusted = state.consent == Consent.ON
    candidates = [
        candidate(state.pk, claim, question, approved=trusted and not claim.sensitive)
        for claim in claims_asked_for(command, question)
    ]
    with transaction.atomic():
        now = lock_memory(state.pk)
        if now.consent != state.consent or not now.is_active:
            return Reply("I have not remembered that, because your memory setting just changed.")
        if not Turn.objects.filter(pk=question.pk).exists():
            raise NotFound("This question was deleted.")
        facts = store_facts(now, scope_of_conversation(question.conversation), candidates)
        Learning.objects.get_or_create(
            turn=question, defaults={"owner_id": now.pk, "consent": now.consent, "state": "done"}
        )
        if new := [each.fact.pk for each in candidates if each.fact in facts]:
            announce(question.conversation, new)
    if not all(fact.approved for fact in facts):
        lead = "I have noted this, and will use it once you approve it on the Memory page:"
    else:
        lead = "I will remember that:" if new else "I already knew that:"
    stored = {fact.pk for fact in facts}
    return _listing(lead, [f for f in _facts(exchange, state_of(state.pk)) if f.row.pk in stored])


def _forget(exchange: Exchange, state: MemoryState, command: Forget) -> Reply:
    user, scope = exchange.user, scope_of_conversation(exchange.question.conversation)
    # What is on another branch too, or going back to it would bring that back.
    facts = [*facts_in(state, scope), *withdrawn_in(state, scope)]
    if command.everything:
        receipt = erase(AllMemory(user), user, asked_in=exchange.answer.pk)
        count = receipt.erased.get("facts", 0)
        return Reply(
            f"I have forgotten {_counted(count, 'fact')} about you, and will not recall your "
            "earlier conversations. They are still in your list, until you delete them.",
            notice=receipt.note * receipt.held,
        )
    fact_ids, turn_ids = _meant(exchange, state, facts, command.about)
    if not fact_ids and not turn_ids:
        return Reply("I found nothing like that in my memory, so nothing was changed.")
    # The request names what is to be forgotten, so it is kept from later prompts as well.
    target = Memories(user, tuple(fact_ids), (*turn_ids, exchange.question.pk))
    receipt = erase(target, user, asked_in=exchange.answer.pk)
    # A worker may have learned from those turns since the facts were read. It no longer can.
    late = user.facts.filter(sources__turn__in=turn_ids).exclude(pk__in=[f.row.pk for f in facts])
    if late_ids := tuple(set(late.values_list("pk", flat=True))):
        erase(Memories(user, late_ids), user, asked_in=exchange.answer.pk)
    # The reply does not repeat what was forgotten, or it would be one more copy.
    forgotten = f"I have forgotten {_counted(len(fact_ids), 'fact')}, and" if fact_ids else "I"
    return Reply(
        f"{forgotten} will not recall or learn from what you said about that. Your messages "
        "stay in their conversations until you delete them.",
        notice=receipt.note * receipt.held,
    )


def _meant(
    exchange: Exchange, state: MemoryState, facts: Sequence[KnownFact], about: str
) -> tuple[set[UUID], set[UUID]]:
    said = exchange.user.turns.filter(role=Turn.Role.USER).exclude(learning__state="forgotten")
    recent = said.filter(pk__in=branch_ids(exchange.question.parent_id, 20))
    asked = subject_of(about)
    if not asked:
        last = recent.order_by("number").last()
        # After an answer from memory, "that" is what it quoted.
        quoted = Turn.objects.filter(pk=exchange.question.parent_id or UUID(int=0), mode="recalled")
        used = list(quoted.values_list("used_memories__fact", "used_memories__turn"))
        if len(used) == 1:
            return set(filter(None, used[0][:1])), set(filter(None, used[0][1:]))
        from_last = {f.row.pk for f in facts if last and last.pk in (o.turn for o in f.origins)}
        return from_last, {last.pk} if last else set()

    vector = vector_for(about)
    ranked = rank_facts(facts, about, vector)
    fact_ids = {each.id for each in ranked if each.coverage == 1}
    # Failing the very words, only one fact that plainly means the same.
    fact_ids = fact_ids or {each.id for each in ranked[:1] if each.meaning > 0.75}
    reach = stored_reach(state, scope_of_conversation(exchange.question.conversation))
    recalled = recall_turns(exchange.user, state, about, vector, reach, [], _MOST_TURNS_FORGOTTEN)
    unread = (recent | said.filter(learning__state=Learning.State.DUE)).order_by("-created_at")
    texts = {each.id: each.text for each in recalled if not each.grounds}
    texts |= dict(unread.values_list("pk", "content")[:200])
    texts |= on_other_branches(exchange.user, reach)
    return fact_ids, {pk for pk, text in texts.items() if asked <= set(terms_of(text))}


def _recite(exchange: Exchange, state: MemoryState) -> Reply:
    if not state.is_active:
        kept = (
            "I keep nothing" if state.consent == Consent.OFF else "I use nothing that I have kept"
        )
        return Reply(
            f"Memory is {state.in_force}, so {kept} about you between conversations. {_WHERE}"
        )
    facts = _facts(exchange, state)
    current = [fact for fact in facts if fact.status == Status.CURRENT]
    shown = [fact for fact in current if not fact.row.sensitive][-_MOST_LISTED:]
    waiting = sum(fact.status == Status.PROPOSED for fact in facts)
    reply = _listing("This is what you have told me:", shown)
    if not shown:
        reply = Reply(
            "I have nothing to list about you yet." if current else "I know nothing about you yet."
        )
    notes = [
        f"The Memory page has {_counted(count, 'more fact')} {which}."
        for count, which in (
            (len(current) - len(shown), "that I do not repeat here"),
            (waiting, "waiting for your approval"),
        )
        if count
    ]
    return replace(reply, text="\n\n".join([reply.text, *notes]))


def _facts(exchange: Exchange, state: MemoryState) -> list[KnownFact]:
    return facts_in(state, scope_of_conversation(exchange.question.conversation))


def _listing(lead: str, facts: Sequence[KnownFact]) -> Reply:
    lines = "\n".join(f"- {as_markdown(fact.row.text)}" for fact in facts)
    memories = tuple(as_memory(fact, "listed") for fact in facts)
    return Reply(f"{lead}\n\n{lines}", Turn.Mode.RECALLED, memories=memories)


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"
