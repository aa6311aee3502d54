"""Has the chat model write the answer, taking steps with its tools on the way."""

from collections.abc import Sequence
from contextlib import aclosing

from conversations.answering.evidence import Evidence
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.links import require_current, use
from conversations.answering.prompt import Prompt, build_prompt, is_decline
from conversations.answering.tools.toolbox import Toolbox
from conversations.history.citations import cited_numbers
from conversations.memory.reading.intent import Intent
from conversations.models import Turn
from ragchat.base.threads import compute
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError, ContextOverflow
from ragchat.inference.chat_replies import Finish
from ragchat.inference.chat_requests import Message
from ragchat.inference.prompts import prompt_budget
from ragchat.inference.reasoning import Retract

# Against a server that ignores the token cap; several times the longest answer that one allows.
MAX_ANSWER_LENGTH = 200_000
NO_TOOLS = "The chat model refused to be given tools, so it answered without them."


class Writer:
    """With `needs_a_tool`, the gate found nothing, so nothing is written until a step has."""

    def __init__(
        self,
        exchange: Exchange,
        model: ChatModel,
        draft: Draft,
        toolbox: Toolbox,
        needs_a_tool: bool,
    ) -> None:
        self._exchange, self._model, self._draft = exchange, model, draft
        self._toolbox, self._needs_a_tool = toolbox, needs_a_tool

    async def write(self, evidence: Evidence) -> None:
        draft, budget = self._draft, prompt_budget(await self._model.describe())
        try:
            await self._write_within(evidence, budget)
        except ChatError as error:
            if draft.text or self._toolbox.steps_taken:
                raise
            if isinstance(error, ContextOverflow):
                await self._write_within(evidence, draft.figures["estimated_prompt_tokens"] // 2)
            elif error.kind == "rejected" and self._toolbox.specs:
                self._toolbox.specs, self._toolbox.tokens = [], 0
                await self._write_within(evidence, budget)
                draft.notice = f"{NO_TOOLS} {draft.notice}".strip()
            else:
                raise
        is_question = evidence.intent == Intent.QUESTION
        draft.declined = is_question and is_decline(draft.text)
        if is_question and self._exchange.persona.general_knowledge and not draft.declined:
            draft.general_knowledge = not self._rests_on_something(evidence)

    async def _write_within(self, evidence: Evidence, budget: int) -> None:
        draft, toolbox = self._draft, self._toolbox
        budget = max(budget - toolbox.tokens, budget // 2)
        for_prompt = budget * 3 // 5 if toolbox.specs else budget
        prompt = await compute(build_prompt, evidence, for_prompt, self._exchange.persona)
        toolbox.room = budget - prompt.tokens
        await use(self._exchange, draft, prompt.sources, prompt.turn_ids, prompt.memories)
        draft.mode, draft.notice = Turn.Mode.MODEL, prompt.notice
        draft.figures["window_turns"] = len(prompt.turn_ids)
        draft.figures["estimated_prompt_tokens"] = prompt.tokens
        with draft.timing("model"):
            await self._take_rounds(prompt)

    async def _take_rounds(self, prompt: Prompt) -> None:
        """It ends, because the toolbox soon offers nothing, and a model then calls nothing."""
        messages = list(prompt.messages)
        while True:
            start = len(self._draft.text)
            reply = await self._stream(messages)
            if not (reply and reply.calls):
                return
            messages.append(reply)
            self._draft.write("\n\n" if self._draft.text[start:] else "")
            for call in reply.calls:
                messages.append(Message("tool", await self._toolbox.run(call), call_id=call.id))
            await require_current(self._exchange, self._draft)

    async def _stream(self, messages: Sequence[Message]) -> Message | None:
        draft, start = self._draft, len(self._draft.text)
        may_write = self._toolbox.has_found_something or not self._needs_a_tool
        may_call = bool(self._toolbox.offered())
        tools = self._toolbox.specs if may_call or self._toolbox.steps_taken else []
        stream = self._model.stream(messages, tools=tools, may_call=may_call)
        async with aclosing(stream) as pieces:
            async for piece in pieces:
                if isinstance(piece, Retract):
                    draft.text = draft.text[:start]
                elif isinstance(piece, Finish):
                    _note_finish(piece, draft)
                    return piece.message
                elif len(draft.text) > MAX_ANSWER_LENGTH:
                    _note_finish(Finish("length", None, None), draft)
                    break
                elif may_write:
                    draft.write(piece)
        return None

    def _rests_on_something(self, evidence: Evidence) -> bool:
        draft = self._draft
        return bool(
            cited_numbers(draft.text, [hit.text for hit in draft.sources])
            or cited_numbers(draft.text, [memory.text for memory in draft.memories])
            or evidence.own_statements
            or self._toolbox.has_found_something
        )


def _note_finish(finish: Finish, draft: Draft) -> None:
    for name in ("prompt_tokens", "completion_tokens"):
        counts = [n for n in (draft.figures.get(name), getattr(finish, name)) if n is not None]
        draft.figures[name] = sum(counts) if counts else None
    if finish.reason == "length":
        draft.figures["cut_short"] = True
        draft.notice = "The answer reached its length limit. Ask for the rest."
