"""Keeps what people say out of error reports."""

import logging
import traceback
from typing import Any

from django.db import OperationalError


class ContentFreeFormatter(logging.Formatter):
    """Logs where an exception arose and its type. Its message may quote a turn, so is left out."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        if error is not None and not _is_about_the_machine(error):
            # Celery and Daphne also put the exception's text into their own message.
            message = record.getMessage().replace(repr(error), type(error).__name__)
            record.msg = message.replace(str(error), "…") if str(error) else message
            record.args = None
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        _, error, trace = exc_info
        detail = f": {error}" if _is_about_the_machine(error) else ""
        return "".join([*traceback.format_tb(trace), type(error).__name__, detail])


def _is_about_the_machine(error: BaseException) -> bool:
    return isinstance(error, OSError | OperationalError | ImportError)
