"""Run as a program, by each version: prints what its commands and settings take, as JSON.

One process tries them all, since a start for each would take minutes.
"""

import importlib
import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib.metadata import entry_points
from unittest.mock import patch

from django.core.exceptions import ImproperlyConfigured

# Nothing connects to these: the settings are only read.
URL = "http://127.0.0.1:9/v1"
VALUES = ["on", "json", "5000", "1.5", "5/min", "127.0.0.1", "max_tokens", '{"a": 1}', URL]
VALUES += ["postgresql://127.0.0.1:9/other", "redis://127.0.0.1:9/1", "small"]
# Some settings count only beside another.
COMPANIONS = {
    "DATABASE_URL": "postgresql://127.0.0.1:9/ragchat",
    "REDIS_URL": "redis://127.0.0.1:9/0",
    "OPENAI_BASE_URL": f"{URL}/chat",
    "RAGCHAT_JUDGE_BASE_URL": f"{URL}/judge",
    "RAGCHAT_OIDC_ISSUER": f"{URL}/issuer",
    "RAGCHAT_OIDC_CLIENT_ID": "ragchat",
    "RAGCHAT_STORAGE": "django.core.files.storage.InMemoryStorage",
}


def help_of(command):
    (program,) = entry_points(group="console_scripts", name="ragchat")
    sys.argv = ["ragchat", command, "--help"]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(None), suppress(SystemExit):
        program.load()()
    return out.getvalue()


def settings_with(**variables):
    with patch.dict(os.environ, COMPANIONS | variables):
        del sys.modules["ragchat.settings"]
        try:
            module = importlib.import_module("ragchat.settings")
        except ImproperlyConfigured:
            sys.modules["ragchat.settings"] = None
            return None
    # The secret key is lazy, and needs a store.
    return {name: each for name, each in vars(module).items() if name.isupper()} | {"SECRET_KEY": 0}


def values_with_an_effect(name):
    usual = settings_with()
    assert usual == settings_with()
    return [value for value in VALUES if settings_with(**{name: value}) not in (None, usual)]


if __name__ == "__main__":
    commands, settings = map(str.split, sys.argv[1:])
    found = {"help": {command: help_of(command) for command in commands}}
    found["values"] = {name: values_with_an_effect(name) for name in settings}
    print(json.dumps(found))
