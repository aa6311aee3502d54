import json
import signal
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from conversations.evaluation import store
from conversations.evaluation.files import find_suite
from conversations.evaluation.kinds import Evaluation, evaluation_of
from ragchat import startup


class Command(BaseCommand):
    help = "Measure search, answers or memory on a suite of questions, in a throwaway store."
    requires_system_checks = []  # they are about the real store

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "suite", metavar="SUITE", help="a JSON file, or a built-in suite's name"
        )
        parser.add_argument("--json", action="store_true", help="print JSON, with every case")
        parser.add_argument(
            "--compare",
            action="append",
            type=_setting,
            metavar="NAME=VALUE",
            help="run again with this setting, and show both; can be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        file = find_suite(options["suite"])
        evaluation = evaluation_of(file)
        if results := store.results_file():
            return _answer(evaluation, results)
        for ending in (signal.SIGTERM, signal.SIGHUP):  # so that the store is removed then too
            if signal.getsignal(ending) != signal.SIG_IGN:
                signal.signal(ending, signal.default_int_handler)
        changes = dict(options["compare"] or [])
        other = _run(file, changes) if changes else None  # first, as it may have a bad value
        figures = evaluation.report(_run(file, {}), other, changes)
        self.stdout.write(
            json.dumps(figures, indent=1) if options["json"] else evaluation.as_text(figures)
        )
        return None


def _run(file: Path, changes: dict[str, str]) -> str:
    return store.run_in_throwaway_store(["evaluate", str(file.absolute())], changes)


def _answer(evaluation: Evaluation, results: Path) -> None:
    """This is the process that `_run` starts."""
    with store.without_redis():
        startup.open_store()
        startup.load_answering()
        results.write_text(evaluation.run(), encoding="utf-8")


def _setting(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals or not name.startswith(("RAGCHAT_", "OPENAI_")):
        raise ArgumentTypeError("give NAME=VALUE, where NAME starts with RAGCHAT_ or OPENAI_.")
    if name in store.FIXED_SETTINGS or name.startswith("RAGCHAT_JUDGE_"):
        raise ArgumentTypeError(f"{name} cannot differ between the two runs.")
    if name not in settings.VARIABLES_READ:
        raise ArgumentTypeError(f"there is no setting named {name}.")
    return name, value
