"""A turn, from its stored question to the last word of its answer."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

from django.utils import timezone

from conversations.answering import replies
from conversations.answering.answers import store_evidence
from conversations.answering.draft import Draft
from conversations.answering.evidence import Evidence, gather_evidence, on_topic, search_again
from conversations.answering.gate import admit, as_figures
from conversations.answering.intent import Intent, intent_of
from conversations.answering.memory_commands import obey
from conversations.answering.prompt import Prompt, build_prompt, is_decline, prompt_budget
from conversations.answering.questions import Exchange
from conversations.answering.quoting import quote
from conversations.answering.rewriting import rewrite
from conversations.answering.tuning import tuning_for
from conversations.answering.window import Window, load_window
from conversations.memory.reading.commands import command_in
from conversations.memory.recollection import recollect
from conversations.models import Turn
from ragchat.base.threads import compute, in_thread
from ragchat.inference.chat import ChatModel, Finish, Retract
from ragchat.inference.chat_errors import ChatError, ContextOverflow
from ragchat.inference.configured import chat_model

# Against a server that ignores the token cap; several times the longest answer that one allows.
MAX_ANSWER_LENGTH = 200_000


async def answer(exchange: Exchange, draft: Draft) -> None:
    if command := command_in(exchange.question.content):
        return await _say(exchange, await compute(obey, exchange, command), draft)
    model = chat_model()
    with draft.timing("window"):
        window = await in_thread(load_window, exchange.user, exchange.question)
    with draft.timing("search"):
        as_asked, evidence = await _search(exchange, window, draft)

    if evidence.is_vague:
        return await _say(exchange, replies.ASK_BACK, draft)
    if model is None:
        return await _quote(exchange, evidence, draft)
    with draft.timing("gate"):
        verdict = await compute(admit, as_asked, evidence)
    draft.figures["gate"] = as_figures(to_ask_a_model=verdict.margin)
    if verdict.evidence is None:
        return await _say(exchange, replies.decline(evidence), draft)
    try:
        await _generate(exchange, verdict.evidence, model, draft)
    except ChatError as error:
        draft.figures["model_error"] = error.kind
        if draft.text:
            draft.status, draft.notice = Turn.Status.FAILED, error.reason
        else:
            draft.notice = f"{error.reason} So this answer was made without the chat model."
            await _quote(exchange, evidence, draft)


async def _search(exchange: Exchange, window: Window, draft: Draft) -> tuple[Evidence, Evidence]:
    """What the question finds as it was asked, and then together with its rewrite, if any."""
    user, question = exchange.user, exchange.question.content
    tuning, arm = tuning_for(user.pk)
    draft.figures |= arm
    conversation = exchange.question.conversation
    is_rewritten = tuning.rewriting and chat_model() and intent_of(question) == Intent.QUESTION
    as_asked, recollection, rewritten = await asyncio.gather(
        compute(gather_evidence, user, question, window.turns, tuning),
        compute(recollect, user, conversation, question, window.start, tuning.past_turns),
        rewrite(question, on_topic(window.turns) if is_rewritten else []),
    )
    as_asked = replace(as_asked, summary=window.summary, recollection=recollection, tuning=tuning)
    evidence = as_asked
    if rewritten.text:
        evidence = await compute(search_again, user, as_asked, rewritten.text)
    draft.query, draft.query_turns = evidence.query.question, evidence.borrowed_from
    draft.figures |= evidence.figures() | {"rewrite": rewritten.outcome}
    return as_asked, evidence


async def _generate(exchange: Exchange, evidence: Evidence, model: ChatModel, draft: Draft) -> None:
    prompt = await compute(build_prompt, evidence, prompt_budget(await model.describe()))
    try:
        await _stream(exchange, prompt, model, draft)
    except ContextOverflow:
        if draft.text:
            raise
        smaller = await compute(build_prompt, evidence, prompt.tokens // 2)
        await _stream(exchange, smaller, model, draft)
    draft.declined = evidence.intent == Intent.QUESTION and is_decline(draft.text)


async def _stream(exchange: Exchange, prompt: Prompt, model: ChatModel, draft: Draft) -> None:
    await _use(exchange, prompt, draft)
    draft.figures["window_turns"] = len(prompt.turn_ids)
    draft.mode, draft.notice = Turn.Mode.MODEL, prompt.notice
    draft.figures["estimated_prompt_tokens"] = prompt.tokens
    with draft.timing("model"):
        async with aclosing(model.stream(prompt.messages)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Retract):
                    draft.text = ""
                elif isinstance(piece, Finish):
                    _note_finish(piece, draft)
                elif len(draft.text) > MAX_ANSWER_LENGTH:
                    _note_finish(Finish("length", None, None), draft)
                    break
                else:
                    draft.write(piece)


def _note_finish(finish: Finish, draft: Draft) -> None:
    draft.figures["prompt_tokens"] = finish.prompt_tokens
    draft.figures["completion_tokens"] = finish.completion_tokens
    if finish.reason == "length":
        draft.notice = "The answer reached its length limit. Ask for the rest."


async def _quote(exchange: Exchange, evidence: Evidence, draft: Draft) -> None:
    with draft.timing("quote"):
        reply = await compute(quote, evidence)
    await _say(exchange, reply, draft)


async def _say(exchange: Exchange, reply: replies.Reply, draft: Draft) -> None:
    await _use(exchange, reply, draft)
    draft.mode, draft.declined = reply.mode, reply.declined
    draft.notice = f"{draft.notice} {reply.notice}".strip()
    if reply.gate:
        draft.figures["gate"] = dict(reply.gate)
    draft.write(reply.text)


async def _use(exchange: Exchange, used: Prompt | replies.Reply, draft: Draft) -> None:
    turn_ids = list({*used.turn_ids, *draft.query_turns})
    await in_thread(store_evidence, exchange.answer, used.sources, turn_ids, used.memories)
    draft.sources, draft.memories = used.sources, used.memories
    now = timezone.now()
    draft.figures["memory_days"] = [max((now - each.said_at).days, 0) for each in used.memories]
