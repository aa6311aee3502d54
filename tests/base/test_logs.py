import logging
import sys

from ragchat.base.logs import ContentFreeFormatter


def logged(error):
    try:
        raise error from KeyError(error.args[0])
    except type(error):
        record = logging.makeLogRecord(
            {"msg": "Task raised %r: %s", "args": (error, error), "exc_info": sys.exc_info()}
        )
    return ContentFreeFormatter().format(record)


def test_an_error_is_logged_by_place_and_type_without_its_words():
    text = logged(ValueError("my diagnosis"))
    assert "ValueError" in text and "test_logs.py" in text
    assert "diagnosis" not in text


def test_an_error_of_the_machine_keeps_its_words():
    assert "OSError: No space left" in logged(OSError("No space left"))
