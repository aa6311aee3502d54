"""Chat in a terminal, through the same pipeline as everywhere else."""

import asyncio
import sys
from contextlib import suppress

from conversations.answering import running
from conversations.answering.running import ended_answer, follow
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllTurns
from conversations.history.checking.doubts import unsupported_in
from conversations.history.conversations import start_conversation
from conversations.history.sources import readable_sources
from conversations.history.tree import branch_ids, turns_among
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound, Refusal


class TerminalChat:
    def __init__(self, user: User) -> None:
        self.user = user
        self.conversation: Conversation | None = None

    def run(self) -> None:
        print("ragchat is an AI, and can be wrong. Ask a question, or type history, clear or quit.")
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 (importing it gives `input` line editing)
        with asyncio.Runner() as runner:
            while (line := _read()) is not None and line.lower() not in ("quit", "exit"):
                try:
                    self._obey(line, runner)
                except (NotFound, Conversation.DoesNotExist):
                    self.conversation = None
                    print("This conversation was deleted. Your next question starts a new one.")
                except Refusal as refusal:
                    print(refusal.detail)

    def _obey(self, line: str, runner: asyncio.Runner) -> None:
        if line.lower() == "history":
            self._show_history()
        elif line.lower() == "clear":
            if self.conversation:
                erase(AllTurns(self.conversation), self.user)
            print("The conversation is cleared.")
        elif line:
            self.conversation = self.conversation or start_conversation(self.user)
            _show_ending(runner.run(self._answer(self.conversation, line)))

    async def _answer(self, conversation: Conversation, question: str) -> Turn:
        answer_id = await running.ask(self.user, conversation.pk, question)
        shown = ""
        try:
            async for state in follow(conversation.pk, answer_id):
                if isinstance(state, str):
                    new = state[len(shown) :] if state.startswith(shown) else f"\n{state}"
                    print(new, end="", flush=True)
                    shown = state
        except asyncio.CancelledError:  # Ctrl-C
            await running.stop(conversation.pk)
        return await ended_answer(conversation.pk, answer_id)

    def _show_history(self) -> None:
        branch = []
        if self.conversation:
            self.conversation.refresh_from_db()
            branch = turns_among(branch_ids(self.conversation.head_id))
        for turn in branch:
            speaker = "You" if turn.role == Turn.Role.USER else "ragchat"
            print(f"{speaker}{' (out of date)' * turn.outdated}: {turn.content}")
        if not branch:
            print("Nothing has been said yet.")


def _read() -> str | None:
    try:
        return input("\nYou: ").strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return None


def _show_ending(answer: Turn) -> None:
    print("\n")
    for source in readable_sources([answer])[answer.pk]:
        if source.cited:
            page = f", page {source.page}" if source.page else ""
            print(f"  [{source.number}] {source.filename}{page}")
    for sentence in unsupported_in(answer.content, answer.doubts):
        print(f"  Not found in the sources: {sentence}")
    if answer.mode == Turn.Mode.QUOTED:
        print("  Quoted, not written by a chat model.")
    if answer.status != Turn.Status.COMPLETE:
        print(f"  The answer {answer.status}.")
    if answer.notice:
        print(f"  {answer.notice}")
