"""The kinds of suite, as the command sees them. A run crosses between processes as JSON."""

from collections.abc import Mapping
from pathlib import Path

from django.conf import settings

from conversations.evaluation.conversation import asking as conversation_asking
from conversations.evaluation.conversation import report as conversation_report
from conversations.evaluation.conversation import suite as conversation_suite
from conversations.evaluation.dialogue import asking as dialogue_asking
from conversations.evaluation.dialogue import report as dialogue_report
from conversations.evaluation.dialogue import suite as dialogue_results
from conversations.evaluation.dialogue import suite as dialogue_suite
from conversations.evaluation.dialogue import tables as dialogue_tables
from conversations.evaluation.dialogue.judge import judged
from conversations.evaluation.files import BadSuite, read_json
from conversations.evaluation.memory import asking as memory_asking
from conversations.evaluation.memory import asking as memory_results
from conversations.evaluation.memory import report as memory_report
from conversations.evaluation.memory import suite as memory_suite
from conversations.evaluation.remembering import asking as remembering_asking
from conversations.evaluation.remembering import report as remembering_report
from conversations.evaluation.remembering import suite as remembering_suite
from conversations.evaluation.tables import Json


class DialogueEvaluation:
    as_text = staticmethod(dialogue_tables.as_text)

    def __init__(self, file: Path) -> None:
        self._suite = dialogue_suite.load_suite(file)

    def run(self, at_once: int) -> str:
        return dialogue_asking.run_suite(self._suite, at_once).to_json()

    def report(self, run: str, other: str | None, changes: Mapping[str, str]) -> Json:
        first = self._judged(run)
        figures = dialogue_report.report(self._suite, first)
        if other:
            second = self._judged(other)
            figures["compared"] = dialogue_report.comparison(self._suite, first, second, changes)
        return figures

    def _judged(self, text: str) -> dialogue_results.Run:
        run = dialogue_results.Run.from_json(text)
        return judged(self._suite.cases, run, settings.JUDGE) if settings.JUDGE else run


class MemoryEvaluation:
    as_text = staticmethod(memory_report.as_text)

    def __init__(self, file: Path) -> None:
        self._suite = memory_suite.load_suite(file)

    def run(self, at_once: int) -> str:
        return memory_results.to_json(memory_asking.run_suite(self._suite, at_once))

    def report(self, run: str, other: str | None, changes: Mapping[str, str]) -> Json:
        first = memory_results.from_json(run)
        figures = memory_report.report(self._suite, first)
        if other:
            second = memory_results.from_json(other)
            figures["compared"] = memory_report.comparison(self._suite, first, second, changes)
        return figures


class ConversationEvaluation:
    as_text = staticmethod(conversation_report.as_text)

    def __init__(self, file: Path) -> None:
        self._suite = conversation_suite.load_suite(file)

    def run(self, at_once: int) -> str:
        return conversation_asking.run_suite(self._suite, at_once).to_json()

    def report(self, run: str, other: str | None, changes: Mapping[str, str]) -> Json:
        first = conversation_asking.Run.from_json(run)
        figures = conversation_report.report(self._suite, first)
        if other:
            runs = first, conversation_asking.Run.from_json(other)
            figures["compared"] = conversation_report.comparison(self._suite, *runs, changes)
        return figures


class RememberingEvaluation:
    as_text = staticmethod(remembering_report.as_text)

    def __init__(self, file: Path) -> None:
        self._suite = remembering_suite.load_suite(file)

    def run(self, at_once: int) -> str:
        return remembering_asking.run_suite(self._suite, at_once).to_json()

    def report(self, run: str, other: str | None, changes: Mapping[str, str]) -> Json:
        first = remembering_asking.Run.from_json(run)
        figures = remembering_report.report(self._suite, first)
        if other:
            runs = first, remembering_asking.Run.from_json(other)
            figures["compared"] = remembering_report.comparison(self._suite, *runs, changes)
        return figures


Evaluation = DialogueEvaluation | MemoryEvaluation | ConversationEvaluation | RememberingEvaluation


def evaluation_of(file: Path) -> Evaluation:
    record = read_json(file)
    fields = record.fields
    if "people" in fields:
        return MemoryEvaluation(file)
    if "corpus" in fields:
        return DialogueEvaluation(file)
    if "documents" in fields:
        return ConversationEvaluation(file)
    if any("say" in case.fields for case in record.records("cases", "case")):
        return RememberingEvaluation(file)
    raise BadSuite(file, 'A suite needs "documents", "corpus", "people", or "cases" with "say".')
