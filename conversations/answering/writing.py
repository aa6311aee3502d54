"""Has the chat model write the answer, taking steps with its tools on the way."""

from collections.abc import Sequence
from contextlib import aclosing, closing

from conversations.answering.declining import MarkFilter
from conversations.answering.evidence import Evidence
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.links import require_current, use
from conversations.answering.prompt import Brief, Prompt, build_prompt
from conversations.answering.remembering.marks import MemoryMarks
from conversations.answering.said_earlier import statement_asked_about
from conversations.answering.tools.toolbox import Toolbox
from conversations.answering.widening import left_out_of
from conversations.history.citations import cited_numbers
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
_NO_ROOM = "The model had no room for {} of this assistant's tools."


class Writer:
    """With `needs_a_tool`, the gate found nothing, so nothing is written until a step has."""

    def __init__(
        self,
        exchange: Exchange,
        model: ChatModel,
        draft: Draft,
        toolbox: Toolbox,
        needs_a_tool: bool = False,
    ) -> None:
        self._exchange, self._model, self._draft = exchange, model, draft
        self._toolbox, self._needs_a_tool = toolbox, needs_a_tool

    async def write(self, evidence: Evidence, brief: Brief) -> None:
        draft, toolbox = self._draft, self._toolbox
        info = await self._model.describe()
        budget, draft.model = prompt_budget(info), info.name
        try:
            await self._write_within(evidence, brief, budget)
        except ChatError as error:
            if draft.text or toolbox.steps_taken:
                raise
            if isinstance(error, ContextOverflow):
                budget = draft.figures["estimated_prompt_tokens"] // 2
                await self._write_within(evidence, brief, budget)
            elif error.kind == "rejected" and toolbox.specs:
                toolbox.specs, toolbox.left_out = [], 0
                await self._write_within(evidence, brief, budget)
                if self._exchange.persona.tools:  # it may be only those that it cannot take
                    draft.notice = f"{NO_TOOLS} {draft.notice}".strip()
                else:
                    self._model.note_refused_tools()
            else:
                raise
        await compute(self._label, evidence)
        if toolbox.left_out:
            draft.notice = f"{draft.notice} {_NO_ROOM.format(toolbox.left_out)}".strip()

    def _label(self, evidence: Evidence) -> None:
        draft = self._draft
        draft.is_small_talk = evidence.is_small_talk
        draft.declined &= not self._toolbox.has_failed  # which says nothing about the documents
        if draft.declined or draft.is_small_talk:
            return
        if self._exchange.persona.general_knowledge:
            draft.general_knowledge = not self._rests_on_something(evidence)
        if not (draft.notice or self._toolbox.steps_taken):
            draft.notice = left_out_of(evidence, draft.sources)

    async def _write_within(self, evidence: Evidence, brief: Brief, budget: int) -> None:
        draft, toolbox, extra = self._draft, self._toolbox, self._exchange.persona.instructions
        if self._exchange.persona.tools:
            await compute(toolbox.fit, budget // 2)
        budget = max(budget - toolbox.tokens, budget // 2)
        for_prompt = budget * 2 // 3 if toolbox.specs else budget
        prompt = await compute(build_prompt, evidence, brief, for_prompt, extra)
        toolbox.room = budget - prompt.tokens
        await use(self._exchange, draft, prompt.sources, prompt.turn_ids, prompt.memories)
        draft.mode, draft.notice, draft.pictures = Turn.Mode.MODEL, prompt.notice, prompt.pictures
        draft.figures["window_turns"] = len(prompt.turn_ids)
        draft.figures["estimated_prompt_tokens"] = prompt.tokens
        draft.figures["prompt_characters"] = sum(len(each.content) for each in prompt.messages)
        with draft.timing("model"), closing(toolbox):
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
        draft, start, marks = self._draft, len(self._draft.text), MarkFilter()
        labels = MemoryMarks(draft)
        may_write = self._toolbox.has_found_something or not self._needs_a_tool
        may_call = bool(self._toolbox.offered())
        tools = self._toolbox.specs if may_call or self._toolbox.steps_taken else []
        async with aclosing(self._model.stream(messages, tools=tools, may_call=may_call)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Retract):
                    draft.text, marks = draft.text[:start], MarkFilter()
                    draft.marks = [mark for mark in draft.marks if mark[1] <= start]
                    labels = MemoryMarks(draft)
                elif isinstance(piece, Finish):
                    labels.write(marks.finish(), is_last=True)
                    draft.declined = marks.has_declined
                    _note_finish(piece, draft)
                    return piece.message
                elif len(draft.text) > MAX_ANSWER_LENGTH:
                    _note_finish(Finish("length", None, None), draft)
                    break
                elif may_write and (text := marks.feed(piece)):
                    labels.write(text)
        return None

    def _rests_on_something(self, evidence: Evidence) -> bool:
        draft = self._draft
        return bool(
            draft.cited()
            or draft.marks
            or cited_numbers(draft.text, [memory.text for memory in draft.memories])
            or statement_asked_about(evidence)
            or self._toolbox.has_found_something
        )


def _note_finish(finish: Finish, draft: Draft) -> None:
    for name in ("prompt_tokens", "completion_tokens"):
        counts = [n for n in (draft.figures.get(name), getattr(finish, name)) if n is not None]
        draft.figures[name] = sum(counts) if counts else None
    if finish.reason == "length":
        draft.figures["cut_short"] = True
        draft.notice = "The answer reached its length limit. Ask for the rest."
