"""The Compose file, as far as it can be tested without a Docker engine."""

import json
import os
import re
import secrets
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.packaging.checks import CHECKOUT, check_upload_is_cited
from tests.support.processes import RAGCHAT, Process
from tests.support.services import free_port

SECRETS = {
    name: secrets.token_hex(32)
    for name in ("RAGCHAT_MASTER_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
}


@pytest.fixture(scope="module")
def compose(find_program):
    if docker := shutil.which("docker"):
        has_plugin = subprocess.run([docker, "compose", "version"], capture_output=True)
        if has_plugin.returncode == 0:
            return [docker, "compose"]
    return [find_program("docker-compose")]


@pytest.fixture
def configure(compose, tmp_path):
    """Runs `config` on .env.example with these lines added, and no settings from the shell."""

    def run(**settings):
        lines = "".join(f"{name}={value}\n" for name, value in settings.items())
        (tmp_path / ".env").write_text((CHECKOUT / ".env.example").read_text() + lines)
        shutil.copy(CHECKOUT / "docker-compose.yml", tmp_path)
        return subprocess.run(
            [*compose, "config", "--format", "json"],
            cwd=tmp_path,
            env={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def containers(configure):
    def read(**settings):
        result = configure(**SECRETS, **settings)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["services"]

    return read


def test_only_the_web_port_is_published_and_on_loopback(containers):
    found = containers()
    assert set(found) == {"web", "worker", "beat", "database", "redis"}
    published = [
        (name, port["host_ip"], port["published"])
        for name, container in found.items()
        for port in container.get("ports", [])
    ]
    assert published == [("web", "127.0.0.1", "8000")]


def test_web_and_worker_share_the_data_folder_and_the_models(containers):
    found = containers()
    assert found["web"]["volumes"] == found["worker"]["volumes"]
    assert {volume["target"] for volume in found["web"]["volumes"]} == {"/data", "/cache"}


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(configure, missing):
    result = configure(**{name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode != 0
    assert missing in result.stderr


def test_every_setting_is_passed_on(containers):
    source = (CHECKOUT / "ragchat" / "settings.py").read_text()
    names = set(re.findall(r'"((?:RAGCHAT|OPENAI)_[A-Z_]+)"', source))
    names -= {"RAGCHAT_DATA_DIR", "RAGCHAT_MODEL_CACHE", *SECRETS}  # the image fixes the folders
    chosen = {name: name.lower() for name in names}
    environment = containers(**chosen)["web"]["environment"]
    assert {name: environment.get(name) for name in names} == chosen


def test_ollama_gets_the_context_that_ragchat_budgets_for(containers):
    ollama = containers(COMPOSE_PROFILES="ollama", RAGCHAT_CONTEXT_TOKENS=16384)["ollama"]
    assert ollama["environment"]["OLLAMA_CONTEXT_LENGTH"] == "16384"


@pytest.mark.slow
@pytest.mark.server_profile
def test_the_commands_take_an_upload_to_a_cited_answer(containers, pytestconfig, tmp_path):
    port, services = free_port(), pytestconfig.services
    found = containers(RAGCHAT_PORT=port)
    settings = {name: value for name, value in found["web"]["environment"].items() if value} | {
        "DATABASE_URL": services.new_database("compose"),
        "REDIS_URL": services.redis_url.removesuffix("/0") + "/9",
        "RAGCHAT_DATA_DIR": str(tmp_path / "data"),
        "PATH": f"{RAGCHAT.parent}{os.pathsep}{os.environ['PATH']}",
    }

    def process(name):
        # With no container around it, every address would mean the developer's network.
        program, *arguments = (w.replace("0.0.0.0", "127.0.0.1") for w in found[name]["command"])
        return Process(*arguments, program=program, **settings)

    def health():
        _, *check = found["web"]["healthcheck"]["test"]
        return subprocess.run(check, env=os.environ | settings, capture_output=True).returncode

    assert health() == 1
    with ExitStack() as running:
        web, worker, beat = (running.enter_context(process(n)) for n in ("web", "worker", "beat"))
        web.wait_for_output(f"http://localhost:{port}/")
        worker.wait_for_output("ready")
        beat.wait_for_output("running")
        assert health() == 0
        web.url = f"http://127.0.0.1:{port}"
        check_upload_is_cited(web, **settings)
    assert [each.process.returncode for each in (web, worker, beat)] == [0, 0, 0]


def test_what_a_download_needs_is_passed_on_and_what_is_ignored_is_not(containers):
    chosen = dict.fromkeys(["HF_ENDPOINT", "HF_TOKEN", "HTTPS_PROXY", "SSL_CERT_FILE"], "set")
    environment = containers(**chosen, OPENAI_CUSTOM_HEADERS="set")["web"]["environment"]
    assert environment.items() >= chosen.items() and "OPENAI_CUSTOM_HEADERS" not in environment
