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
from conversations.evaluation.progress import AT_ONCE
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
        parser.add_argument(
            "--at-once",
            type=_count,
            default=AT_ONCE,
            metavar="N",
            help="how many conversations to hold side by side (default: %(default)s)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        file, at_once = find_suite(options["suite"]), options["at_once"]
        evaluation = evaluation_of(file)
        if results := store.results_file():
            return _answer(evaluation, at_once, results)
        for ending in (signal.SIGTERM, signal.SIGHUP):  # so that the store is removed then too
            if signal.getsignal(ending) != signal.SIG_IGN:
                signal.signal(ending, signal.default_int_handler)
        changes = dict(options["compare"] or [])
        other = _run(file, at_once, changes) if changes else None  # first: a value may be bad
        figures = evaluation.report(_run(file, at_once, {}), other, changes)
        self.stdout.write(
            json.dumps(figures, indent=1) if options["json"] else evaluation.as_text(figures)
        )
        return None


def _run(file: Path, at_once: int, changes: dict[str, str]) -> str:
    arguments = ["evaluate", str(file.absolute()), f"--at-once={at_once}"]
    return store.run_in_throwaway_store(arguments, changes)


def _answer(evaluation: Evaluation, at_once: int, results: Path) -> None:
    """This is the process that `_run` starts."""
    with store.without_redis():
        startup.open_store()
        startup.load_answering()
        results.write_text(evaluation.run(at_once), encoding="utf-8")


def _count(argument: str) -> int:
    if not argument.isdecimal() or int(argument) < 1:
        raise ArgumentTypeError("give a whole number, 1 or more.")
    return int(argument)


def _setting(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals or not name.startswith(("RAGCHAT_", "OPENAI_")):
        raise ArgumentTypeError("give NAME=VALUE, where NAME starts with RAGCHAT_ or OPENAI_.")
    if name in store.FIXED_SETTINGS or name.startswith("RAGCHAT_JUDGE_"):
        raise ArgumentTypeError(f"{name} cannot differ between the two runs.")
    if name not in settings.VARIABLES_READ:
        raise ArgumentTypeError(f"there is no setting named {name}.")
    return name, value
