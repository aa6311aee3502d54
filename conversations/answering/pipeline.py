"""A turn, from its stored question to the last word of its answer."""

from dataclasses import replace
from uuid import UUID

from conversations.answering.asking import ask_a_model, say
from conversations.answering.attached import consult_attachments
from conversations.answering.evidence import Evidence, gather_evidence, said_in
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.pictures import note_on_pictures
from conversations.answering.quoting import quote
from conversations.answering.remembering.obeying import heed
from conversations.answering.rewriting import Rewrite, rewrite
from conversations.answering.tools.toolbox import Obeyed
from conversations.answering.tuning import tuning_for
from conversations.history.window import Window, load_window
from conversations.memory.recall.recollection import recollect
from conversations.models import Turn
from knowledge.search.shelf import Shelf
from ragchat.base.threads import compute, keep_place
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.providers import (
    DEFAULT_PROVIDER_ID,
    NO_PROVIDER,
    NOTHING,
    Provider,
    providers_for,
)
from ragchat.inference.queries import share_embeddings

_STOOD_IN = "The usual model was not available, so another one answered."
_UNCONNECTED = "This assistant’s provider is not in use, so no chat model answered."
_KEPT_BACK = "Some collections are kept from this model, and were not searched."


async def answer(exchange: Exchange, draft: Draft) -> None:
    """Each provider is given only what it may have, so one that stands in starts afresh."""
    keep_place()
    share_embeddings()
    chain = providers_for(exchange.persona.provider, exchange.persona.model)
    in_order = sorted(chain, key=lambda each: bool(each.model and each.model.was_just_down))
    if reply := await heed(exchange, draft, in_order[0].model_for_memory if chain else None):
        await say(exchange, reply, draft)
        return
    if exchange.persona.provider and not chain:
        draft.notice = _UNCONNECTED
    for provider in [*in_order, NO_PROVIDER]:
        stands_in = provider.id not in (None, exchange.persona.provider or DEFAULT_PROVIDER_ID)
        try:
            await _answer_by(_turned_to(provider, exchange, stands_in), draft)
        except Obeyed as obeyed:
            draft.text, draft.notice, draft.aside, draft.query = "", "", "", ""
            await say(exchange, obeyed.reply, draft)
        except ChatError as error:
            if _may_go_on(provider, error, draft):
                continue
        if stands_in and draft.model:
            draft.aside = f"{draft.aside} {_STOOD_IN}".strip()
        return


def _turned_to(provider: Provider, exchange: Exchange, stands_in: bool) -> Exchange:
    """Nothing tells what the answers in a client's own history were drawn from."""
    window = exchange.window
    if window and stands_in and provider.kept != NOTHING:
        window = Window(tuple(turn for turn in window.turns if turn.role == Turn.Role.USER))
    return replace(exchange, provider=provider, window=window)


async def _answer_by(exchange: Exchange, draft: Draft) -> None:
    model, kept = exchange.provider.model, exchange.provider.kept
    with draft.timing("window"):
        draft.window = exchange.window or await compute(
            load_window, exchange.user, exchange.question, kept
        )
    is_capable = bool(model and (await model.describe()).is_capable)
    rewrites = bool(model and not (is_capable and model.takes_tools))
    evidence = await _search(exchange, draft, rewrites, is_capable)
    if model is None:
        await _quote(exchange, evidence, draft)
    else:
        draft.notice = ""
        await ask_a_model(exchange, model, evidence, draft, is_capable)
    if evidence.attached.pictures:
        draft.aside = f"{draft.aside} {await compute(note_on_pictures, evidence, draft)}".strip()
    if draft.declined and kept.collections:
        draft.aside = f"{draft.aside} {_KEPT_BACK}".strip()


def _may_go_on(provider: Provider, error: ChatError, draft: Draft) -> bool:
    """To the next provider, or to quoting. Not once the person has seen some of this one's."""
    draft.figures["model_error"] = error.kind
    if provider.model and error.is_of_the_server:
        provider.model.note_down()
    if draft.text or draft.figures.get("steps"):
        draft.status, draft.notice = Turn.Status.FAILED, error.reason
        return False
    draft.is_by_a_capable_model = False
    draft.notice = f"{error.reason} So this answer was made without the chat model."
    return True


async def _search(exchange: Exchange, draft: Draft, rewrites: bool, profile: bool) -> Evidence:
    user, question, window = exchange.user, exchange.question, draft.window
    tuning, arm = tuning_for(user.pk)
    attached = await consult_attachments(question, window)
    chosen = tuple(map(UUID, question.conversation.limited_to))
    provider = exchange.provider
    scope = replace(exchange.persona.scope, chosen=chosen, without=provider.kept.collections)
    shelf = Shelf(user, scope, attached.passages)
    with draft.timing("search"):
        rewritten = Rewrite("skipped")
        if rewrites and tuning.rewriting:
            history, instructions = said_in(window), exchange.persona.rewrite_prompt
            rewritten = await rewrite(provider.rewriter, question.content, history, instructions)
        recollection = await compute(
            recollect,
            user,
            question.conversation,
            question.content,
            window.start,
            turns=tuning.past_turns,
            profile=profile,
            kept=provider.kept,
        )
        evidence = await compute(
            gather_evidence, shelf, question.content, window, tuning, rewritten.text, recollection
        )
    evidence = replace(evidence, attached=attached)
    draft.aside = f"{attached.notice} {recollection.notice}".strip()
    draft.query, draft.query_turns = evidence.query.question, rewritten.drew_on(window)
    draft.figures |= arm | evidence.figures() | {"rewrite": rewritten.outcome}
    return evidence


async def _quote(exchange: Exchange, evidence: Evidence, draft: Draft) -> None:
    with draft.timing("quote"):
        reply = await compute(quote, evidence)
    await say(exchange, reply, draft)
