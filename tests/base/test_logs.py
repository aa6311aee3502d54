import logging
import sys
import traceback

import pytest
from django.db import OperationalError, connection
from django.test import Client

from ragchat.base.logs import ContentFreeFormatter, JsonFormatter
from tests.support.in_process import log_file
from tests.support.traces import new_marker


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


@pytest.mark.parametrize("formatter", [ContentFreeFormatter, JsonFormatter])
def test_a_request_that_fails_is_logged_by_its_route(store, log, formatter):
    def fail(*query):
        raise OperationalError("The database is down.")

    log.setFormatter(formatter())
    secret = new_marker()
    with connection.execute_wrapper(fail):
        assert Client(raise_request_exception=False).get(f"/join/{secret}/").status_code >= 500
    text = log_file().read_text()
    assert secret not in text and "A request for /join/<" in text


def test_a_refused_form_is_logged_without_its_address_or_its_referrers(store, log):
    secret, client = new_marker(), Client(enforce_csrf_checks=True)
    referrer = {"Referer": f"https://elsewhere.invalid/?q={secret}"}
    assert client.post(f"/join/{secret}/", secure=True, headers=referrer).status_code == 403
    text = log_file().read_text()
    assert secret not in text and "django.security.csrf" in text and "403" in text


def test_what_daphne_quotes_of_a_request_is_left_out(log):
    address = f"/join/{new_marker()}/"
    logging.getLogger("daphne.server").warning("%s took too long to shut down", address)
    try:
        raise ValueError(address)
    except ValueError:
        logging.getLogger("daphne.http_protocol").error(traceback.format_exc())
    text = log_file().read_text()
    assert address not in text and "ValueError" in text
