"""The formats of the log, which keep what people say out of error reports."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

from django.db import OperationalError

from ragchat.base.requests import request_id, route_of


class ContentFreeFormatter(logging.Formatter):
    """Logs where an exception arose and its type. Its message may quote a turn, so is left out."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        if request := getattr(record, "request", None):
            # Django's own words hold the address, or the referrer's, and so a secret or a search.
            record.msg = "A request for %s ended with %s."
            record.args = (route_of(request) or "no route", getattr(record, "status_code", None))
        elif str(record.msg).startswith("Traceback"):  # Daphne formats its own, text and all
            record.msg, record.exc_info = "An error arose.", sys.exc_info()
        elif error is not None and not _is_about_the_machine(error):
            # Celery and Daphne also put the exception's text into their own message.
            message = record.getMessage().replace(repr(error), type(error).__name__)
            record.msg = message.replace(str(error), "…") if str(error) else message
            record.args = None
        return super().format(record)

    def formatMessage(self, record: logging.LogRecord) -> str:
        request = request_id.get()
        return super().formatMessage(record) + (f" [request {request}]" if request else "")

    def formatException(self, exc_info: Any) -> str:
        _, error, trace = exc_info
        detail = f": {error}" if _is_about_the_machine(error) else ""
        return "".join([*traceback.format_tb(trace), type(error).__name__, detail])


class JsonFormatter(ContentFreeFormatter):
    """One object on each line."""

    def format(self, record: logging.LogRecord) -> str:
        super().format(record)  # leaves the cleaned message and traceback on the record
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.message,
            "request_id": request_id.get() or None,
            **getattr(record, "fields", {}),
        }
        if record.exc_text:
            entry["exception"] = record.exc_text
        return json.dumps(entry, default=str)


def _is_about_the_machine(error: BaseException) -> bool:
    return isinstance(error, OSError | OperationalError | ImportError)
