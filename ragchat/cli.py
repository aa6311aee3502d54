"""The `ragchat` command, which `manage.py` also runs."""

import argparse
import atexit
import gc
import os
import sys
from importlib.metadata import version
from pathlib import Path

from knowledge.parsers import as_text, check_supported
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.types import Unreadable

USAGE = """\
usage: ragchat COMMAND [--help]

  serve           check, migrate and serve
  adduser         create a user, with a password or an API token
  changepassword  set a user's password
  clearfactor     clear a user's lost second factor
  ingest          add files and folders
  extract         print the text that would be indexed from a file
  chat            chat in the terminal
  evaluate        measure search and answers on a suite of questions
  purge           apply retention now
  audit verify    check that the audit log is whole
  backup          write the store to one file, while it runs
  restore         replace the store with a backup
  adopt           go on with new folders, after losing the ledger or the uploads
  rotatekey       change the master key
  worker, beat    run the jobs and the schedule of the server profile

Django's own commands work too: see `ragchat help --commands`."""


def main() -> None:
    try:
        match sys.argv[1:]:
            case [] | ["help" | "--help" | "-h"]:
                print(USAGE)
            case ["--version"]:
                print(version("ragchat"))
            case ["extract", *arguments]:
                _extract(arguments)
            case _:
                _run_with_django()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _extract(arguments: list[str]) -> None:
    """Runs without Django, so that it needs no settings, database or model."""
    parser = argparse.ArgumentParser("ragchat extract", description="Print a file's text.")
    parser.add_argument("file", type=Path)
    file = parser.parse_args(arguments).file
    try:
        check_supported(file.name, file.stat().st_size)
        parsed = parse_isolated(file.name, file.read_bytes())
    except OSError as error:
        sys.exit(f"{file}: {error.strerror}.")
    except Unreadable as cause:
        sys.exit(f"{file}: {cause}")
    sys.stdout.buffer.write(f"{as_text(parsed)}\n".encode())
    sys.stdout.flush()
    if parsed.warning:
        print(f"{file}: {parsed.warning}", file=sys.stderr)


def _run_with_django() -> None:
    gc.set_threshold(50_000)  # at Python's 700, collecting takes a fifth of the start
    atexit.register(gc.freeze)  # and nothing need be collected at the end
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from ragchat.base.errors import Refusal

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragchat.settings")
    # The matrices are small, and BLAS's spinning threads would take cores from the models.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        settings.INSTALLED_APPS  # noqa: B018 (Django would hide a bad setting behind "Unknown command")
        execute_from_command_line(sys.argv)
    except (ImproperlyConfigured, Refusal) as error:
        sys.exit(f"ragchat: {error}")
