"""The tools of one answer: which are offered to the model, and what happens when it calls one."""

import asyncio
import json
import re
import time

from django.conf import settings
from pydantic import ValidationError

from conversations.answering.exchange import Draft, Exchange
from conversations.answering.links import require_current, use
from conversations.answering.remembering.obeying import heed
from conversations.answering.replies import Reply
from conversations.answering.tools import steps
from conversations.answering.tools.looking import OWN_SPECS, OWN_TOOLS, Looking
from conversations.answering.tools.mcp_client import Session, ToolFailed
from conversations.answering.tools.results import added_to
from conversations.assistants.models import Step, Tool
from conversations.assistants.personas import still_has
from conversations.assistants.servers import token_of
from conversations.memory.state import may_send
from knowledge.search.shelf import Shelf
from knowledge.search.terms import terms_of
from ragchat.base.text import clean_text
from ragchat.base.threads import compute, in_thread
from ragchat.inference.prompts import inert
from ragchat.inference.tokens import cut_to_tokens, estimate_tokens
from ragchat.inference.tool_calls import ToolCall, ToolSpec

MAX_STEPS = 8
_LONGEST_RESULT_TOKENS = 8000
_FEWEST_RESULT_TOKENS = 100
_POLL_SECONDS = 0.25
_REMINDER_SECONDS = 10  # a notice can be lost, and a silent socket is taken for a dead one
_RESULT_FRAME = "<result>\n{}\n</result>"
_ABOUT_MEMORY = ToolSpec(
    "manage_memory",
    "Call this first, and alone, if the user wants anything that they said forgotten, deleted or "
    "not kept, however they put it, or asks for all that you know about them. It replies for you.",
    {"type": "object", "properties": {}},
)


class Obeyed(Exception):
    """The message was a request about memory, whose reply no model words."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class _Denied(Exception):
    pass


class Toolbox:
    def __init__(self, exchange: Exchange, draft: Draft, shelf: Shelf | None = None) -> None:
        """ragchat's own tools come with a `shelf` to look on."""
        self._exchange, self._draft, self._shelf = exchange, draft, shelf
        persona = exchange.persona
        # Nobody could approve a call in an exchange that is not stored.
        usable = [tool for tool in persona.tools if tool.safe or exchange.is_stored]
        self._outside: dict[str, Tool] = {}
        for tool in usable:
            name = re.sub(r"[^\w-]", "_", f"{tool.server.name}__{tool.name}", flags=re.ASCII)[:60]
            self._outside[f"{name}_{len(self._outside)}" if name in self._outside else name] = tool
        self.specs = [
            *([*OWN_SPECS, _ABOUT_MEMORY] if shelf else []),
            *(ToolSpec(name, t.description, t.parameters) for name, t in self._outside.items()),
        ]
        self.left_out = 0  # outside tools for which there was no room
        self._sessions: dict[str, Session] = {}  # by the server's name
        self.room = 0  # tokens left for results
        self.steps_taken = 0
        self.has_found_something = self.has_failed = self._has_heeded = False

    @property
    def tokens(self) -> int:
        return sum(map(_tokens_of, self.specs))

    def fit(self, tokens: int) -> None:
        """Keeps the outside tools that fit, first those that share most words with the question."""
        if not self._outside or self.tokens <= tokens:
            return
        asked = set(terms_of(self._exchange.question.content))
        outside = [spec for spec in self.specs if spec.name in self._outside]
        self.specs = [spec for spec in self.specs if spec.name not in self._outside]
        outside.sort(key=lambda s: -len(asked.intersection(terms_of(f"{s.name} {s.description}"))))
        tokens -= self.tokens
        for spec in outside:
            if (cost := _tokens_of(spec)) <= tokens:
                self.specs.append(spec)
                tokens -= cost
            else:
                del self._outside[spec.name]
                self.left_out += 1

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    def offered(self) -> list[ToolSpec]:
        can_go_on = self.steps_taken < MAX_STEPS and self.room >= 2 * _FEWEST_RESULT_TOKENS
        return self.specs if can_go_on else []

    async def run(self, call: ToolCall) -> str:
        """Returns what the model is told, which is also how it learns of a failure."""
        if not self.offered():
            return "No more tools can be used. Answer with what you have."
        self.steps_taken += 1
        if self._shelf and call.name == _ABOUT_MEMORY.name:
            return await self._heed()
        self._draft.figures["steps"] = self.steps_taken
        tool, arguments = self._outside.get(call.name), _cleaned(call.parsed())
        is_known = call.name in (spec.name for spec in self.specs)
        waits = tool and not tool.safe and arguments is not None
        step = Step(
            answer_id=self._exchange.answer.pk,
            owner_id=self._exchange.user.pk,
            number=self.steps_taken,
            server=tool.server.name if tool else "",
            tool=tool.name if tool else call.name if is_known else "unknown",
            arguments=json.dumps(arguments or {}, ensure_ascii=False),
            status=Step.Status.WAITING if waits else Step.Status.RUNNING,
        )
        if self._exchange.is_stored:
            await in_thread(steps.open_step, self._exchange.answer, step)
        try:
            if not is_known:
                raise ToolFailed("The model asked for a tool that does not exist.")
            if arguments is None:
                raise ToolFailed("The model's arguments were not a JSON object.")
            told, shown = await self._carry_out(step, tool, arguments)
            status = Step.Status.DONE
        except (ToolFailed, _Denied) as reason:
            status = Step.Status.DENIED if isinstance(reason, _Denied) else Step.Status.FAILED
            told = shown = str(reason)
            self.has_failed |= tool is not None
        self._draft.results.append(shown)
        if self._exchange.is_stored:
            await in_thread(steps.close_step, self._exchange.answer, step, status, shown)
        told = _RESULT_FRAME.format(cut_to_tokens(inert(told), self._share))
        self.room -= estimate_tokens(told + step.arguments) + 30
        return told

    async def _heed(self) -> str:
        """A document may have put the model up to it, so the person's own message decides."""
        if not self._has_heeded:
            self._has_heeded, model = True, self._exchange.provider.model_for_memory
            if reply := await heed(self._exchange, self._draft, model, is_suspected=True):
                raise Obeyed(reply)
        return "Nothing in memory was changed. Answer the message yourself."

    @property
    def _share(self) -> int:
        return min(self.room // 2, _LONGEST_RESULT_TOKENS)

    async def _carry_out(
        self, step: Step, tool: Tool | None, arguments: dict[str, object]
    ) -> tuple[str, str]:
        """What the model is told, and what is kept as the step's result."""
        if tool is None:
            return await self._look(step.tool, arguments)
        if step.status == Step.Status.WAITING:
            with self._draft.untimed():
                await self._approval(step)
        await require_current(self._exchange, self._draft)
        if not await in_thread(still_has, self._exchange.persona, tool):
            raise _Denied("This assistant no longer has this tool, so the call was not made.")
        user_id, url = self._exchange.user.pk, tool.server.url
        if tool.safe and self._draft.memories and not await in_thread(may_send, user_id, url):
            raise _Denied("The user has not agreed to this tool's server, so no call was made.")
        token = await in_thread(token_of, tool.server)
        session = self._sessions.setdefault(tool.server.name, Session(url, token))
        result = await session.call_tool(tool.name, arguments)
        self.has_found_something = True
        return result, result

    async def _look(self, name: str, arguments: dict[str, object]) -> tuple[str, str]:
        """What it finds is kept as sources and links, so the step holds no copy to erase."""
        assert self._shelf
        try:
            tool = OWN_TOOLS[name].model_validate(
                {k: v for k, v in arguments.items() if v is not None}
            )
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            raise ToolFailed(f"The model's arguments do not fit ({'; '.join(faults)}).") from None
        draft = self._draft
        seen = await compute(tool.look, Looking(self._exchange, self._shelf, draft.window.start))
        added = await compute(added_to, draft, seen, self._share - _FEWEST_RESULT_TOKENS // 2)
        if added.sources or added.memories:
            sources, memories = (*draft.sources, *added.sources), (*draft.memories, *added.memories)
            await use(self._exchange, draft, sources, draft.turn_ids, memories)
            self.has_found_something = True
        return added.text, added.count

    async def _approval(self, step: Step) -> None:
        started = reminded = time.monotonic()
        while (status := await in_thread(steps.status_of, step)) == Step.Status.WAITING:
            now = time.monotonic()
            if now - started > settings.APPROVAL_SECONDS and await in_thread(steps.withdraw, step):
                raise _Denied("This call was not approved in time, so it was not made.")
            if now - reminded > _REMINDER_SECONDS:
                reminded = now
                await in_thread(steps.announce, self._exchange.answer)
            await asyncio.sleep(_POLL_SECONDS)
        if status == Step.Status.DENIED:
            raise _Denied("This call was not allowed, so it was not made.")


def _tokens_of(spec: ToolSpec) -> int:
    return estimate_tokens(json.dumps(spec.as_json()))


def _cleaned(arguments: dict[str, object] | None) -> dict[str, object] | None:
    """So that what is approved, stored and sent is the same."""
    try:
        text = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return None
    cleaned: dict[str, object] | None = json.loads(clean_text(text))
    return cleaned
