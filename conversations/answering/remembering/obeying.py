"""Obeys "remember that…", "forget that…" and "what do you know about me?".

No model words these replies, so that each says what really happened.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.db import transaction

from conversations.answering.exchange import Draft, Exchange
from conversations.answering.remembering.forgetting import ask_about_everything, confirm, forget
from conversations.answering.remembering.picking import picked
from conversations.answering.replies import NOT_STORED, Reply, counted
from conversations.history.markdown import as_markdown
from conversations.memory.facts.changes import NO_SECRETS, candidate, store_facts
from conversations.memory.facts.timeline import KnownFact, Status, facts_in, scope_of_conversation
from conversations.memory.learning import announce
from conversations.memory.models import Consent, Learning, MemoryState
from conversations.memory.readers import claims_asked_for
from conversations.memory.reading.by_model import Said, read_by_model
from conversations.memory.reading.claims import MAX_FACT_LENGTH, capitalised_in
from conversations.memory.reading.commands import (
    Command,
    Confirm,
    Forget,
    Recite,
    Remember,
    command_in,
    confirmation_in,
    likely_forget,
)
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.forms import UnusableReply
from conversations.memory.recall.meant import Forgettable, Meant
from conversations.memory.recall.recollection import count_recallable
from conversations.memory.recall.search import as_memory, subject_of
from conversations.memory.recall.usable import usable_in
from conversations.memory.state import lock_memory, state_of
from conversations.models import Turn
from ragchat.base.errors import NotFound
from ragchat.base.threads import compute
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError

_MOST_LISTED = 40
_WHERE = "You can change that on the Memory page."


async def heed(
    exchange: Exchange, draft: Draft, model: ChatModel | None, is_suspected: bool = False
) -> Reply | None:
    """None if the message asks nothing of memory. Where a capable model is, it has the last word.

    It is asked only if the rules, the embedder or the model that answers suspect a request.
    """
    command: Command | Meant | None
    command, is_confirming, is_active = await compute(_suspected, exchange)
    is_suspected |= is_confirming or isinstance(command, Forget)
    is_suspected |= bool(is_active and model and not model.takes_tools)
    is_to_read = isinstance(command, Remember) and not holds_secret(exchange.question.content)
    is_to_pick = is_suspected and not isinstance(command, Remember | Recite | Confirm)
    if model and (is_to_pick or (is_to_read and is_active)):
        spent = Counter[str]()
        with suppress(ChatError, UnusableReply):
            if (await model.describe()).is_capable:
                command = await (
                    _read(model, exchange, command, spent)
                    if isinstance(command, Remember)
                    else picked(model, exchange, is_confirming, spent)
                )
        draft.figures["reading_tokens"] = draft.figures.get("reading_tokens", 0) + spent.total()
    return await compute(_obey, exchange, command) if command else None


async def _read(
    model: ChatModel, exchange: Exchange, command: Remember, spent: Counter[str]
) -> Remember:
    """It will be used at once, so whether it is sensitive or secret cannot wait."""
    said = Said(exchange.question.content, exchange.question.created_at)
    return replace(command, reading=(await read_by_model(model, [said], [], spent))[0])


def _suspected(exchange: Exchange) -> tuple[Command | None, bool, bool]:
    """Also whether the answer before it asked for a yes or a no, and whether memory is in use."""
    state, message = state_of(exchange.user.pk), exchange.question.content
    is_confirming = state.request_in(exchange.question.parent_id) is not None
    command = (confirmation_in(message) if is_confirming else None) or command_in(message)
    has_memory = state.consent != Consent.OFF and exchange.is_stored
    return command or (likely_forget(message) if has_memory else None), is_confirming, has_memory


def _obey(exchange: Exchange, command: Command | Meant) -> Reply | None:
    state = state_of(exchange.user.pk)
    if not exchange.is_stored:
        return NOT_STORED
    if exchange.question.conversation.temporary:
        is_guessed = isinstance(command, Forget) and not command.is_sure
        text = "This is a temporary chat, which neither uses nor changes your memory."
        return None if is_guessed else Reply(text)
    match command:
        case Remember():
            return _remember(exchange, state, command)
        case Recite():
            return _recite(exchange, state)
        case Confirm(forgets):
            return confirm(exchange, forgets)
    known = Forgettable(exchange.question)
    if isinstance(command, Meant):
        return forget(exchange, known, command)
    if command.everything:
        return ask_about_everything(exchange, known)
    meant = known.about(command.about) if subject_of(command.about) else known.last_said()
    if command.is_sure:
        # A common word can be in many things that have nothing to do with each other.
        is_common = bool(command.about) and not capitalised_in(f"about {command.about}")
        is_wide = is_common and sum(not each.held_until for each in meant.memories) > 1
        return forget(exchange, known, replace(meant, is_sure=meant.is_sure and not is_wide))
    return forget(exchange, known, replace(meant, is_sure=False)) if meant.memories else None


def _remember(exchange: Exchange, state: MemoryState, command: Remember) -> Reply:
    question = exchange.question
    if holds_secret(question.content) or command.reading.is_secret:
        return Reply(f"I have not remembered that. {NO_SECRETS}")
    if not question.conversation.feeds_memory:
        return Reply("I have not remembered that, because this chat is kept out of memory.")
    if not state.is_active:
        return Reply(f"I have not remembered that, because memory is {state.in_force}. {_WHERE}")
    if len(command.statement) > MAX_FACT_LENGTH:
        return Reply(f"That is too long to remember. Keep it under {MAX_FACT_LENGTH} characters.")
    trusted = state.consent == Consent.ON
    claims = claims_asked_for(command, question)
    if command.reading.is_private:
        claims = tuple(replace(claim, sensitive=True) for claim in claims)
    candidates = [candidate(state.pk, c, question, trusted and not c.sensitive) for c in claims]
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
    known = facts_in(state_of(state.pk), scope_of_conversation(question.conversation))
    return _listing(lead, [fact for fact in known if fact.row.pk in stored])


def _recite(exchange: Exchange, state: MemoryState) -> Reply:
    if not state.is_active:
        kept = (
            "I keep nothing" if state.consent == Consent.OFF else "I use nothing that I have kept"
        )
        return Reply(
            f"Memory is {state.in_force}, so {kept} about you between conversations. {_WHERE}"
        )
    scope = scope_of_conversation(exchange.question.conversation)
    usable = usable_in(state, scope, exchange.question.conversation.project_id)
    shown = [fact for fact in usable.current if not fact.row.sensitive][-_MOST_LISTED:]
    waiting = sum(fact.status == Status.PROPOSED for fact in facts_in(state, scope))
    notes = [
        f"The Memory page has {counted(count, 'more fact')} {which}."
        for count, which in (
            (len(usable.current) - len(shown), "that I do not repeat here"),
            (waiting, "waiting for your approval"),
        )
        if count
    ]
    if chats := count_recallable(usable, exchange.question.conversation):
        notes.append(
            f"I can recall what you said in {counted(chats, 'other conversation')}, when it bears "
            "on a question. The Memory page shows what a question would bring up."
        )
    if state.to_forget:
        notes.append("I am not using what you asked me to forget. Confirm it on the Memory page.")
    none = "I have no facts to list about you." if notes else "I know nothing about you yet."
    reply = _listing("This is what you have told me:", shown) if shown else Reply(none)
    return replace(reply, text="\n\n".join([reply.text, *notes]))


def _listing(lead: str, facts: Sequence[KnownFact]) -> Reply:
    lines = "\n".join(f"- {as_markdown(fact.row.text)}" for fact in facts)
    memories = tuple(as_memory(fact, "listed") for fact in facts)
    return Reply(f"{lead}\n\n{lines}", Turn.Mode.RECALLED, memories=memories)
