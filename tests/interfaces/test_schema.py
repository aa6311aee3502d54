import copy
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
from django.urls import resolve
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from conversations.doors.rest.openapi import openapi_schema
from ragchat.accounts import groups
from tests.accounts.test_roles import LEAST_ROLE
from tests.support.clients import expect
from tests.support.foreign_exports import import_file, split_export
from tests.support.remembering import consent, facts, tell
from tests.support.routes import all_routes
from tests.support.shop import UNANSWERABLE

QUESTION = "How long do refunds take?"
AN_ID = "00000000-0000-4000-8000-000000000000"


def key_of(method, path):
    return f"{method} {re.sub('[{<].*?[>}]', 'ID', path).lstrip('/')}"


def operations():
    for path, methods in openapi_schema()["paths"].items():
        yield from ((method.upper(), path, each) for method, each in methods.items())


def test_every_route_and_method_of_the_api_is_in_the_schema(store):
    served = set()
    for route in all_routes():
        if route.startswith(("api/", "v1/")):
            view = resolve("/" + re.sub("<.*?>", AN_ID, route)).func.cls()
            methods = set(view.allowed_methods) - {"HEAD", "OPTIONS"}
            served |= {key_of(method, route) for method in methods}
    assert served == {key_of(method, path) for method, path, _ in operations()}
    assert all(each["summary"] for _, _, each in operations())


def test_the_schema_is_valid_and_names_the_roles_that_are_enforced(store):
    validate_schema(openapi_schema())
    assert not GENERATOR_STATS  # its warnings, such as of two shapes with one name
    enforced = {request.partition("?")[0]: role for request, role in LEAST_ROLE.items()}
    for method, path, each in operations():
        role = {"For staff.": "staff", "For admins.": "admin"}.get(
            each.get("description"), "member"
        )
        assert enforced[key_of(method, path)] == ("nobody" if each["security"] == [{}] else role)


def test_the_schema_needs_no_token_and_the_page_shows_all_of_it(browse, make_user):
    schema = browse().get("/api/v1/schema/", headers={"Accept": "application/yaml"}).json()
    assert schema["servers"] == [{"url": "http://localhost"}]
    browser = browse(make_user())
    assert 'href="/developers/"' in browser.get("/account/").text
    page = browser.get("/developers/").text
    for method, path, _ in operations():
        assert f"<strong>{method}</strong> {path}<" in page
    links = set(re.findall(r'href="#([A-Z]\w+)"', page))
    assert "Turn" in links and links <= set(re.findall(r' id="(\w+)"', page))


@pytest.fixture
def site(make_client, shop):
    """An admin with one of everything, and the ids that addresses take."""
    admin = consent(make_client("admin"))
    group = groups.create_group("Payroll", admin.user)
    project = expect(admin.post("projects/", json={"name": "Boats"}), 201)["id"]
    conversation = tell(admin, "I live in Leeds.", "Where do I live?", project=project)
    declined, answer = (admin.ask(conversation, each) for each in (UNANSWERABLE, QUESTION))
    expect(admin.post(f"conversations/{conversation}/turns/{declined['id']}/send/"))
    document = shop["refunds.txt"].pk
    expect(admin.patch(f"documents/{document}/", json={"tags": ["money"]}))
    verified = {"question": "Where do visitors park?", "answer": "On level three."}
    check = {"question": QUESTION, "words": ["days"]}
    return admin, {
        "group_id": str(group.pk),
        "user_id": str(make_client().user.pk),
        "project_id": project,
        "conversation_id": conversation,
        "turn_id": answer["id"],
        "fact_id": facts(admin)[0]["id"],
        "document_id": str(document),
        "collection_id": expect(admin.post("collections/", json={"name": "Pay"}), 201)["id"],
        "sent_id": expect(admin.get("gaps/questions/"))["results"][0]["id"],
        "attachment_id": admin.attach(conversation, "note.txt", "The gate opens at seven.")["id"],
        "share_id": expect(admin.post(f"conversations/{conversation}/shares/"), 201)["id"],
        "import_id": import_file(admin, split_export())["id"],
        "model": "ragchat",
        "verified_id": expect(admin.post("verified-answers/", json=verified), 201)["id"],
        "check_id": expect(admin.post("checks/", json=check), 201)["id"],
    }


def check_reply(operation, response):
    """More strictly than the schema does, so that a field which it lacks is noticed."""
    declared = operation["responses"][
        str(response.status_code) if response.is_success else "default"
    ]
    if not response.content:
        assert "content" not in declared
        return
    shape = declared["content"][response.headers["Content-Type"].split(";")[0]]["schema"]
    if response.headers["Content-Type"] == "application/json":
        components = copy.deepcopy(openapi_schema()["components"])
        for each in components["schemas"].values():
            each.setdefault("additionalProperties", False)
        whole = shape | {"components": components}
        validator = jsonschema_rs.Draft202012Validator(whole, validate_formats=True)
        problems = [
            f"{e.instance_path}: {e.message}" for e in validator.iter_errors(response.json())
        ]
        assert not problems, operation["operationId"]


def test_real_replies_are_as_the_schema_says(site):
    admin, ids = site
    by_name = {each["operationId"]: (method, path, each) for method, path, each in operations()}

    def send(name, **request):
        method, path, operation = by_name[name]
        response = admin.http.request(method, admin.server.url + path.format(**ids), **request)
        check_reply(operation, response)
        return response

    for name, (method, _, operation) in by_name.items():
        takes = {parameter["name"] for parameter in operation.get("parameters", [])}
        if method == "GET" or "preview" in takes:
            query = {"q": "Leeds", "html": "true", "preview": "true"}
            send(name, params={key: value for key, value in query.items() if key in takes})

    said = [{"role": "user", "content": QUESTION}]
    for name, body in {
        "rate_answer": {"helpful": True},
        "retry_answer": None,
        "ask": {"content": "Where do I live?"},
        "start_conversation": {},
        "change_conversation": {"title": "Home"},
        "import_conversations": {"conversations": [{"messages": said}]},
        "stop_answer": None,
        "create_project": {"name": "Cars"},
        "change_project": {"name": "Ships"},
        "add_fact": {"text": "I live in York"},
        "change_fact": {"pinned": True},
        "change_person": {"groups": ["Payroll"]},
        "create_group": {"name": "Legal"},
        "search_memory": {"query": "Where do I live?"},
        "preview_memory": {"query": "Where do I live?"},
        "set_consent": {"memory": "on"},
        "learn_from_earlier": None,
        "search_passages": {"query": QUESTION},
        "file_document": {"tags": []},
        "create_collection": {"name": "Law"},
        "change_collection": {"restricted": True},
        "delete_collection": None,
        "report_answer": {"question": QUESTION, "comment": "Wrong"},
        "mark_question": {"handled": True, "reply": "Noted."},
        "verify_answer": {"question": "Who pays?", "answer": "We do."},
        "keep_check": {"question": QUESTION, "words": ["days"]},
        "run_checks": None,
        "delete_check": None,
        "set_retention": {"facts": 30},
        "complete_chat": {"model": "ragchat", "messages": said},
        "create_response": {"model": "ragchat", "input": said},
        "erase_fact": None,
    }.items():
        assert send(name, json=body).is_success, name
    for name in ("add_document", "replace_document", "attach_file"):
        assert send(name, files={"file": (f"{name}.txt", b"Some text.")}).is_success
    assert send("import_export", files={"file": ("a.zip", send("export_me").content)}).is_success
    assert send("complete_chat", json={}).status_code == send("ask", json={}).status_code == 400


def test_schemathesis_finds_no_server_error(real_servers, site, tmp_path):
    """FUZZ_EXAMPLES, FUZZ_PHASES and FUZZ_SEED make a longer or another run."""
    admin, ids = site
    parameters = "\n".join(f'"path.{name}" = {json.dumps(value)}' for name, value in ids.items())
    (tmp_path / "schemathesis.toml").write_text(
        f'headers = {{Authorization = "Bearer {admin.token}"}}\n[parameters]\n{parameters}\n'
        '"body.model" = "ragchat"'
    )
    # Real ids take it past the 404s, so what deletes them comes last, and the account stays.
    for chosen in ("--exclude-name-regex", "--include-name-regex"):
        run = subprocess.run(
            [
                Path(sys.executable).parent / "schemathesis",
                *("run", f"{admin.server.url}/api/v1/schema/", chosen, "^DELETE|/consent/"),
                "--exclude-operation-id=erase_me",
                "--checks=not_a_server_error,status_code_conformance,response_schema_conformance",
                f"--phases={os.environ.get('FUZZ_PHASES', 'fuzzing')}",
                f"--max-examples={os.environ.get('FUZZ_EXAMPLES', '5')}",
                f"--seed={os.environ.get('FUZZ_SEED', '1')}",
                *("--generation-database=none", "--suppress-health-check=all", "--no-shrink"),
                *("--generation-with-security-parameters=false", "--continue-on-failure"),
            ],
            cwd=tmp_path,
            env=os.environ | {"NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        print(run.stdout)
        assert run.returncode == 0, run.stderr
        assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 20
    expect(admin.get("me/"))
