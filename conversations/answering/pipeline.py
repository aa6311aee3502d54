"""A turn, from its stored question to the last word of its answer."""

from dataclasses import replace
from uuid import UUID

from conversations.answering import replies
from conversations.answering.attached import consult_attachments
from conversations.answering.briefing import brief_a_capable_model, brief_a_small_model
from conversations.answering.browsing import about_the_files
from conversations.answering.chores import DO_THE_CHORE, MAY_BE_A_CHORE, is_a_chore
from conversations.answering.evidence import Evidence, gather_evidence, said_in
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.gate import as_figures
from conversations.answering.links import use
from conversations.answering.pictures import REFUSALS, note_on_pictures, pictures_for
from conversations.answering.prompt import Brief
from conversations.answering.quoting import quote
from conversations.answering.remembering.obeying import heed
from conversations.answering.rewriting import Rewrite, rewrite
from conversations.answering.tools.toolbox import Obeyed, Toolbox
from conversations.answering.tuning import tuning_for
from conversations.answering.verified import without_guesses
from conversations.answering.writing import Writer
from conversations.history.window import load_window
from conversations.memory.recall.recollection import recollect
from conversations.models import Turn
from knowledge.search.shelf import Shelf
from ragchat.base.threads import compute, in_thread
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.configured import chat_model_named
from ragchat.inference.queries import share_embeddings


async def answer(exchange: Exchange, draft: Draft) -> None:
    share_embeddings()
    model, evidence = chat_model_named(exchange.persona.model), None
    if reply := await heed(exchange, draft, model):
        await _say(exchange, reply, draft)
        return
    with draft.timing("window"):
        draft.window = exchange.window or await in_thread(
            load_window, exchange.user, exchange.question
        )
    try:
        is_capable = bool(model and (await model.describe()).is_capable)
        rewrites = bool(model and not (is_capable and model.takes_tools))
        evidence = await _search(exchange, draft, rewrites, is_capable)
        if model is None:
            await _quote(exchange, evidence, draft)
        else:
            await _ask_a_model(exchange, model, evidence, draft, is_capable)
    except Obeyed as obeyed:
        draft.text, draft.notice, draft.aside, draft.query = "", "", "", ""
        evidence = None
        await _say(exchange, obeyed.reply, draft)
    except ChatError as error:
        evidence = evidence or await _search(exchange, draft)
        await _recover(exchange, evidence, error, draft)
    if evidence and evidence.attached.pictures:
        draft.aside = f"{draft.aside} {await compute(note_on_pictures, evidence, draft)}".strip()


async def _search(
    exchange: Exchange, draft: Draft, rewrites: bool = False, profile: bool = False
) -> Evidence:
    user, question, window = exchange.user, exchange.question, draft.window
    tuning, arm = tuning_for(user.pk)
    attached = await consult_attachments(question, window)
    chosen = tuple(map(UUID, question.conversation.limited_to))
    shelf = Shelf(user, replace(exchange.persona.scope, chosen=chosen), attached.passages)
    with draft.timing("search"):
        rewritten = Rewrite("skipped")
        if rewrites and tuning.rewriting:
            history, instructions = said_in(window), exchange.persona.rewrite_prompt
            rewritten = await rewrite(question.content, history, instructions)
        recollection = await compute(
            recollect,
            user,
            question.conversation,
            question.content,
            window.start,
            turns=tuning.past_turns,
            profile=profile,
        )
        evidence = await compute(
            gather_evidence, shelf, question.content, window, tuning, rewritten.text, recollection
        )
    evidence = replace(evidence, attached=attached)
    draft.aside = f"{attached.notice} {recollection.notice}".strip()
    draft.query, draft.query_turns = evidence.query.question, rewritten.drew_on(window)
    draft.figures |= arm | evidence.figures() | {"rewrite": rewritten.outcome}
    return evidence


async def _ask_a_model(
    exchange: Exchange, model: ChatModel, evidence: Evidence, draft: Draft, is_capable: bool
) -> None:
    """No listing says whether a model sees, so it is given the pictures until it refuses them."""
    ask = _ask_a_capable_model if is_capable else _ask_a_small_model
    may_see = evidence.attached.pictures and model.takes_pictures
    pictures = await in_thread(pictures_for, evidence) if may_see else {}
    try:
        await ask(exchange, model, replace(evidence, pictures=pictures), draft)
    except ChatError as error:
        if not pictures or error.kind not in REFUSALS or draft.text or draft.figures.get("steps"):
            raise
        await ask(exchange, model, evidence, draft)
        if len(pictures) == 1:  # or it may only have been too many
            model.note_refused_pictures()


async def _ask_a_capable_model(
    exchange: Exchange, model: ChatModel, evidence: Evidence, draft: Draft
) -> None:
    draft.is_by_a_capable_model = True
    toolbox = Toolbox(exchange, draft, evidence.shelf if model.takes_tools else None)
    brief = await compute(brief_a_capable_model, evidence, exchange.persona, model.takes_tools)
    if exchange.is_from_a_program:
        brief = replace(brief, instructions=brief.instructions + MAY_BE_A_CHORE)
    await Writer(exchange, model, draft, toolbox).write(evidence, brief)
    if not draft.text.strip():
        draft.write((replies.CALL_FAILED if toolbox.has_failed else replies.NOT_FOUND).text)


async def _ask_a_small_model(
    exchange: Exchange, model: ChatModel, evidence: Evidence, draft: Draft
) -> None:
    persona, toolbox = exchange.persona, Toolbox(exchange, draft)
    if exchange.is_from_a_program and await compute(is_a_chore, evidence.question):
        await Writer(exchange, model, draft, toolbox).write(evidence, Brief(DO_THE_CHORE))
        return
    evidence = await compute(without_guesses, evidence)
    with draft.timing("gate"):
        verdict = await compute(brief_a_small_model, evidence, persona, bool(toolbox.specs))
    draft.figures["gate"] = as_figures(to_ask_a_model=verdict.margin)
    if reply := await compute(about_the_files, evidence):
        await _say(exchange, reply, draft)
        return
    is_beyond_the_gate = bool(evidence.pictures) or evidence.follows_a_tool
    may_write = verdict.passes or persona.general_knowledge or is_beyond_the_gate
    if may_write or toolbox.specs:
        writer = Writer(exchange, model, draft, toolbox, needs_a_tool=not may_write)
        await writer.write(evidence, verdict.brief)
    if not draft.text.strip():
        failure = replies.CALL_FAILED if toolbox.has_failed else replies.decline(evidence)
        await _say(exchange, failure, draft)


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
    draft.is_private, draft.pictures = reply.is_private, ()
    await use(exchange, draft, reply.sources, reply.turn_ids, reply.memories)
    draft.mode, draft.declined, draft.model = reply.mode, reply.declined, ""
    draft.notice = f"{draft.notice} {reply.notice}".strip()
    if reply.gate:
        draft.figures["gate"] = dict(reply.gate)
    draft.write(reply.text)
