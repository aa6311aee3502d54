"""A turn, from its stored question to the last word of its answer."""

import asyncio
from dataclasses import replace

from conversations.answering import replies
from conversations.answering.attached import Attached, consult_attachments
from conversations.answering.evidence import (
    Evidence,
    gather_evidence,
    on_topic,
    overview_of,
    search_again,
)
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.gate import admit, as_figures
from conversations.answering.links import use
from conversations.answering.memory_commands import obey
from conversations.answering.quoting import quote
from conversations.answering.rewriting import rewrite
from conversations.answering.tools.toolbox import Toolbox
from conversations.answering.tuning import tuning_for
from conversations.answering.writing import Writer
from conversations.history.window import Window, load_window
from conversations.memory.reading.commands import command_in
from conversations.memory.reading.intent import Intent, intent_of
from conversations.memory.recall.recollection import recollect
from conversations.models import Turn
from knowledge.search.ranking import Found
from ragchat.base.threads import compute, in_thread
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.configured import chat_model, chat_model_named
from ragchat.inference.queries import share_embeddings


async def answer(exchange: Exchange, draft: Draft) -> None:
    share_embeddings()
    if command := command_in(exchange.question.content):
        reply = await compute(obey, exchange, command) if exchange.is_stored else replies.NOT_STORED
        return await _say(exchange, reply, draft)
    with draft.timing("window"):
        window = exchange.window or await in_thread(load_window, exchange.user, exchange.question)
    draft.window = window
    attached = await consult_attachments(exchange.question, window)
    if attached.is_lacking:
        return await _say(exchange, replies.Reply(attached.notice), draft)
    draft.aside = attached.notice
    with draft.timing("search"):
        as_asked, evidence = await _search(exchange, window, attached, draft)
    draft.aside = f"{draft.aside} {evidence.recollection.notice}".strip()

    model = chat_model_named(exchange.persona.model)
    toolbox = Toolbox(exchange, draft, window.start)
    needs_no_source = exchange.persona.general_knowledge or evidence.follows_a_tool
    may_go_further = model and (needs_no_source or toolbox.reaches_outside)
    if evidence.is_vague and not may_go_further:
        return await _say(exchange, replies.ASK_BACK, draft)
    if model is None:
        return await _quote(exchange, evidence, draft)
    with draft.timing("gate"):
        verdict = await compute(admit, as_asked, evidence)
    draft.figures["gate"] = as_figures(to_ask_a_model=verdict.margin)
    if verdict.evidence or may_go_further:
        needs_a_tool = not (verdict.evidence or needs_no_source)
        writer = Writer(exchange, model, draft, toolbox, needs_a_tool)
        try:
            await writer.write(verdict.evidence or replace(evidence, found=Found()))
        except ChatError as error:
            return await _recover(exchange, evidence, error, draft)
        if draft.text:
            return None
    return await _say(exchange, replies.decline(evidence), draft)


async def _search(
    exchange: Exchange, window: Window, attached: Attached, draft: Draft
) -> tuple[Evidence, Evidence]:
    """What the question finds as it was asked, and then together with its rewrite, if any."""
    user, question, persona = exchange.user, exchange.question.content, exchange.persona
    tuning, arm = tuning_for(user.pk)
    draft.figures |= arm
    conversation = exchange.question.conversation
    if attached.overview:
        whole = overview_of(question, window, attached, tuning)
        return whole, whole
    is_rewritten = tuning.rewriting and chat_model() and intent_of(question) == Intent.QUESTION
    as_asked, recollection, rewritten = await asyncio.gather(
        compute(
            gather_evidence, user, question, window.turns, tuning, persona.scope, attached.passages
        ),
        compute(recollect, user, conversation, question, window.start, tuning.past_turns),
        rewrite(question, on_topic(window.turns) if is_rewritten else [], persona.rewrite_prompt),
    )
    as_asked = replace(
        as_asked,
        summary=window.summary,
        recollection=recollection,
        attached=attached,
        tuning=tuning,
    )
    evidence = as_asked
    if rewritten.text:
        evidence = await compute(search_again, user, as_asked, rewritten.text, persona.scope)
    draft.query, draft.query_turns = evidence.query.question, evidence.borrowed_from
    draft.figures |= evidence.figures() | {"rewrite": rewritten.outcome}
    return as_asked, evidence


async def _recover(exchange: Exchange, evidence: Evidence, error: ChatError, draft: Draft) -> None:
    draft.figures["model_error"] = error.kind
    if draft.text or draft.figures.get("steps"):
        draft.status, draft.notice = Turn.Status.FAILED, error.reason
    else:
        draft.notice = f"{error.reason} So this answer was made without the chat model."
        await _quote(exchange, evidence, draft)


async def _quote(exchange: Exchange, evidence: Evidence, draft: Draft) -> None:
    with draft.timing("quote"):
        reply = await compute(quote, evidence)
    await _say(exchange, reply, draft)


async def _say(exchange: Exchange, reply: replies.Reply, draft: Draft) -> None:
    await use(exchange, draft, reply.sources, reply.turn_ids, reply.memories)
    draft.mode, draft.declined = reply.mode, reply.declined
    draft.notice = f"{draft.notice} {reply.notice}".strip()
    if reply.gate:
        draft.figures["gate"] = dict(reply.gate)
    draft.write(reply.text)
