"""Puts a question and its evidence to a model, in the way that suits its class."""

from dataclasses import replace

from conversations.answering import replies
from conversations.answering.briefing import brief_a_capable_model, brief_a_small_model
from conversations.answering.browsing import about_the_files
from conversations.answering.chores import DO_THE_CHORE, MAY_BE_A_CHORE, is_a_chore
from conversations.answering.evidence import Evidence
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.gate import as_figures
from conversations.answering.links import use
from conversations.answering.pictures import REFUSALS, pictures_for
from conversations.answering.prompt import Brief
from conversations.answering.tools.toolbox import Toolbox
from conversations.answering.verified import without_guesses
from conversations.answering.writing import Writer
from ragchat.base.threads import compute, in_thread
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError


async def ask_a_model(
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
    draft.figures["gate"] = as_figures(toask_a_model=verdict.margin)
    if reply := await compute(about_the_files, evidence):
        await say(exchange, reply, draft)
        return
    is_beyond_the_gate = bool(evidence.pictures) or evidence.follows_a_tool
    may_write = verdict.passes or persona.general_knowledge or is_beyond_the_gate
    if may_write or toolbox.specs:
        writer = Writer(exchange, model, draft, toolbox, needs_a_tool=not may_write)
        await writer.write(evidence, verdict.brief)
    if not draft.text.strip():
        failure = replies.CALL_FAILED if toolbox.has_failed else replies.decline(evidence)
        await say(exchange, failure, draft)


async def say(exchange: Exchange, reply: replies.Reply, draft: Draft) -> None:
    draft.is_private, draft.pictures = reply.is_private, ()
    await use(exchange, draft, reply.sources, reply.turn_ids, reply.memories)
    draft.mode, draft.declined, draft.model = reply.mode, reply.declined, ""
    draft.notice = f"{draft.notice} {reply.notice}".strip()
    if reply.gate:
        draft.figures["gate"] = dict(reply.gate)
    draft.write(reply.text)
