"""The two promises, for each release.

1. What people stored with it opens, whole, today.
2. A program that follows its user docs still works, except for what CHANGELOG.md lists.
"""

import json
import re
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import jsonschema_rs
import pytest

from ragchat.inference.prompts import DECLINED
from tests.promises import filling, offers
from tests.promises.filling import lists_in, settle, shown_to
from tests.promises.offers import gone_from
from tests.promises.releases import RELEASES, Code, Release, code_in, is_in_history
from tests.promises.stores import Store, run_python
from tests.sample_files import make_workbook
from tests.scripted_model import Reply, ScriptedModel
from tests.support.assisting import calling
from tests.support.browsing import signed_in, submit
from tests.support.clients import Client, expect
from tests.support.fixtures import PASSWORD
from tests.support.following import restrict, ways_to
from tests.support.foreign_exports import import_file, split_export

pytestmark = [pytest.mark.slow, pytest.mark.both_profiles]

TODAY = Code()


@pytest.fixture(scope="module", params=RELEASES)
def release(request, pytestconfig, find_program, tmp_path_factory):
    find_program("git")
    if not is_in_history(request.param):
        give_up = pytest.fail if pytestconfig.option.require_programs else pytest.skip
        give_up(f"the git history does not have release {request.param}")
    return Release(request.param, tmp_path_factory.mktemp("release")).install()


@pytest.fixture(scope="module")
def past(release, pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    past = filling.fill(Store(folder, pytestconfig.services), release, folder)
    past.ledger = shutil.copytree(past.store.data / "ledger", folder / "ledger")
    return past


def restored(past, folder, services):
    store = Store(folder, services, past.store.key)
    shutil.copytree(past.ledger, store.data / "ledger")
    assert "cannot be known" in store.run(TODAY, "restore", past.backup, stdin="yes\n").stdout
    return store


@contextmanager
def served(past, store, **settings):
    with store.serving(TODAY, **settings) as server:
        people = {name: Client(server, token) for name, token in past.tokens.items()}
        office = signed_in(server, SimpleNamespace(username="admin"))
        settle(people["admin"])
        yield SimpleNamespace(**people, store=store, server=server, office=office)


def check_it_is_whole(release, past, site):
    for name, shown in past.shown.items():
        assert not release.unannounced(gone_from(shown, shown_to(getattr(site, name)), name))
    for name, before in past.exported.items():
        now = lists_in(getattr(site, name).get("me/export/").content)
        del now["data/audit.json"][len(before["data/audit.json"]) :]
        for learning in filter(None, (turn["learning"] for turn in now["data/turns.json"])):
            if learning["state"] in ("read", "stood_in"):  # a model may have read it again by now
                learning["state"] = "done"
        assert not release.unannounced(gone_from(before, now, f"{name}'s export"))
        assert filling.ERASED not in str(now)
    assert site.eve.get("me/").status_code == 401
    assert site.ada.get(f"conversations/{past.erased}/").status_code == 404


def check_it_can_be_used(past, site):
    ada, bob = site.ada, site.bob
    for query in ("RX-2041", "Can I send back a water boiler?"):
        assert ada.search(query)[0]["filename"] == "returns.txt"
    assert ada.search("yearly bonus")[0]["filename"] == "bonus.txt"
    assert "bonus.txt" not in str(bob.search("yearly bonus"))
    assert "950 pounds" in str(ada.ask(past.attached, "What is the monthly rent?")["sources"])
    assert "York" in str(ada.ask(ada.start(), "Where do I live?")["memories"])
    managers = str(ada.ask(ada.start(), "Who did I say my manager was before?")["memories"])
    assert ("Shah" in managers, "Patel" in managers) == (True, False)
    ada.post(f"conversations/{past.branched}/turns/{past.left['id']}/show/")
    assert ada.turns(past.branched)[-1]["content"] == past.left["content"]
    site.admin.add("parking.txt", "Visitors park on level three of the garage.")
    assert "level three" in str(ada.ask(past.branched, "Where do visitors park?")["sources"])

    assert filling.HELD not in str(bob.ask(bob.start(), "Where do I live?"))
    assert expect(bob.delete(f"conversations/{bob.start()}/"), 202)["held"]
    assert filling.HELD in str(lists_in(bob.get("me/export/").content))
    lift = f"/admin/accounts/user/{past.bob}/hold/lift/"
    submit(site.office, lift, post="yes")
    assert filling.HELD not in str(lists_in(bob.get("me/export/").content))


def carried_over(lists):
    """What an import keeps of an export, without the ids, which are new."""
    turns = {turn["id"]: turn["content"] for turn in lists["data/turns.json"]}
    projects = {project["id"]: project["name"] for project in lists["data/projects.json"]}
    of_turn = ("number", "parent_number", "off_branch", "role", "content", "status", "created_at")
    of_fact = ("status", "topic", "held_from", "held_until", "by_hand", "pinned", "sensitive")
    conversations = {
        each["title"]: (
            projects.get(each["project"]),
            each["created_at"],
            turns[each["head"]],
            [
                [turn[name] for name in of_turn]
                for turn in lists["data/turns.json"]
                if turn["conversation"] == each["id"]
            ],
        )
        for each in lists["data/conversations.json"]
    }
    facts = {
        fact["text"]: [fact[name] for name in of_fact]
        + [(turns[source["turn"]], source["quote"]) for source in fact["sources"]]
        for fact in lists["data/facts.json"]
    }
    return conversations, facts


def test_the_release_runs_its_own_code(release, tmp_path):
    packages = [each.parent.name for each in release.installed.glob("*/__init__.py")]
    program = "import sys; print(*(__import__(name).__file__ for name in sys.argv[1:]), sep='\\n')"
    files = run_python(release, tmp_path, "-c", program, *packages).splitlines()
    assert "ragchat" in packages
    assert {Path(file).parents[1] for file in files} == {release.installed}


def test_the_store_holds_one_of_everything(past):
    ada, bob = past.exported["ada"], past.exported["bob"]
    assert any(turn["off_branch"] for turn in ada["data/turns.json"])
    assert {fact["status"] for fact in ada["data/facts.json"]} == {"current", "superseded"}
    assert filling.LEASE.encode() in ada.values()
    cited = {source["text"] for turn in ada["data/turns.json"] for source in turn["sources"]}
    assert cited == {filling.RETURNS, filling.BONUS, filling.LEASE}
    assert bob["data/hold.json"] and filling.HELD in str(bob["data/held.json"])
    assert filling.BONUS not in str(past.shown["bob"])


def test_its_store_opens_and_its_export_is_imported(release, past):
    with served(past, past.store) as site:
        check_it_is_whole(release, past, site)
        check_it_can_be_used(past, site)

        expect(site.admin.http.put("me/consent/", json={"memory": "on"}))
        expect(site.admin.post("me/import/", files={"file": ("ada.zip", past.export)}), 201)
        settle(site.admin)
        imported = lists_in(site.admin.get("me/export/").content)
        assert carried_over(imported) == carried_over(past.exported["ada"])
    past.store.run(TODAY, "audit", "verify")


def test_its_documents_are_read_again_and_found_again(release, pytestconfig, tmp_path):
    store, folder = Store(tmp_path, pytestconfig.services), tmp_path / "hr"
    folder.mkdir()
    (folder / "pay.xlsx").write_bytes(make_workbook(filling.RETURNS, filling.BONUS))
    (folder / "lease.txt").write_text(filling.LEASE)
    tokens = [
        store.run(release, "adduser", role, "--role", role, "--token").stdout.split()[-1]
        for role in ("admin", "member")
    ]
    store.run(release, "ingest", folder)
    with store.serving(release) as server:
        admin, member = (Client(server, token) for token in tokens)
        ids = {hit["filename"]: hit["document_id"] for hit in member.search("rent and bonus")}
        closed = expect(admin.post("collections/", json={"name": "Law", "restricted": True}), 201)
        expect(admin.patch(f"documents/{ids['lease.txt']}/", json={"collection": closed["id"]}))
        assert filling.BONUS in str(member.search("bonus"))
        assert member.get(f"documents/{ids['pay.xlsx']}/file/").status_code == 200
    with store.serving(TODAY) as server:
        admin, member = (Client(server, token) for token in tokens)
        settle(admin)
        assert member.get(f"documents/{ids['pay.xlsx']}/file/").status_code == 403
        assert (
            store.run(TODAY, "ingest", folder, "--collection", "General").stdout == "2 unchanged\n"
        )
        assert admin.settled(ids["lease.txt"])["filename"] == "hr/lease.txt"
        assert [hit["text"] for hit in member.search("rent and bonus")] == [filling.RETURNS]


def test_its_store_is_migrated_only_with_its_key_and_tells_a_restore_what_changed(
    release, pytestconfig, tmp_path
):
    store, backup = Store(tmp_path, pytestconfig.services), tmp_path / "backup.zip"
    store.run(release, "adduser", "ada", "--password-stdin", stdin=PASSWORD)
    store.run(release, "backup", backup)
    store.run(release, "changepassword", "ada", stdin="another fine password")
    for command in (["migrate"], ["audit", "verify"]):
        refused = store.attempt(TODAY, *command, RAGCHAT_MASTER_KEY="another key " * 4)
        assert "The master key is not the one" in refused.stderr
    store.run(release, "backup", tmp_path / "later.zip")  # which it refuses once migrated
    printed = store.run(TODAY, "restore", backup, "--yes").stdout
    assert "`ragchat changepassword NAME`: 1 (ada)" in printed


@pytest.fixture(scope="module")
def model():
    model = ScriptedModel().start()
    model.default = Reply(['{"facts": []}'])  # which will do for an answer too
    yield model
    model.close()


@pytest.fixture(scope="module")
def site(release, past, model, pytestconfig, tmp_path_factory):
    """The restored backup, with a chat model. It is checked before any test adds to it."""
    store = restored(past, tmp_path_factory.mktemp("site"), pytestconfig.services)
    with served(past, store, OPENAI_BASE_URL=model.url, RAGCHAT_MODEL_CLASS="capable") as site:
        check_it_is_whole(release, past, site)
        yield site


def test_its_backup_is_restored(past, site):
    check_it_can_be_used(past, site)
    site.store.run(TODAY, "audit", "verify")


@pytest.mark.server_profile  # it needs both databases
def test_its_backup_is_restored_in_the_embedded_profile(release, past, tmp_path):
    with served(past, restored(past, tmp_path, None)) as site:
        check_it_is_whole(release, past, site)


def test_its_answers_follow_their_documents(past, site, model):
    kim, (vault, printer, garage) = site.kim, past.passwords.values()
    assert not ways_to(kim, garage.marker)
    assert kim.turns(printer.conversation)[1]["outdated"]
    assert {"page", "search", "download", "export"} <= ways_to(kim, vault.marker)
    restrict(site.admin, vault.document["collection"])
    assert not ways_to(kim, vault.marker)
    model.requests.clear()  # until now the vault's document could be a source
    for asked in (vault, printer, garage):
        assert kim.ask(asked.conversation, filling.KETTLES)["mode"] == "model"
        assert asked.marker not in str(model.requests)
    restrict(site.admin, vault.document["collection"], False)
    assert "page" in ways_to(kim, vault.marker)
    assert expect(site.admin.delete(f"documents/{vault.document['id']}/"))["erased"]["answers"] > 1
    settle(site.admin)
    assert not ways_to(kim, vault.marker)


def test_its_assistant_keeps_its_instructions(past, site, model):
    site.ada.ask(site.ada.start(assistant=past.assistant), filling.KETTLES)
    assert any("Speak like a butler." in str(request) for request in model.requests)


def test_all_that_it_offered_is_still_offered(release, past, site):
    before, now = past.offered, offers.offered_by(site.server, site.admin, site.office, release)
    assert all(before.values()) and {"/healthz", "/mcp"} <= before["addresses"]
    gone = list(offers.gone_from_schema(before["schema"], now["schema"]))
    for kind in ("addresses", "metrics", "tools"):
        gone += [(kind, name) for name in before[kind] if name not in now[kind]]
    for name in before["tools"].keys() & now["tools"].keys():
        takes = (each["tools"][name]["inputSchema"] for each in (before, now))
        gone += offers.gone_from_request(*takes, name)
    assert not release.unannounced(gone)


def one_of_everything(admin, model):
    """The ids that addresses take."""
    expect(admin.http.put("me/consent/", json={"memory": "on"}))
    project = expect(admin.post("projects/", json={"name": "Boats"}), 201)["id"]
    conversation = admin.start(project=project)
    model.script(Reply([f"{DECLINED} I could not find that."]))
    declined = admin.ask(conversation, "Who won the football world cup in 1998?")
    expect(admin.post(f"conversations/{conversation}/turns/{declined['id']}/send/"))
    answer = admin.ask(conversation, filling.KETTLES)
    return {
        "project_id": project,
        "conversation_id": conversation,
        "turn_id": answer["id"],
        "fact_id": expect(admin.post("memories/", json={"text": "I keep bees"}), 201)["id"],
        "document_id": admin.add("gate.txt", "The gate opens at seven.")["id"],
        "collection_id": expect(admin.post("collections/", json={"name": "Law"}), 201)["id"],
        "sent_id": expect(admin.get("gaps/questions/"))["results"][0]["id"],
        "attachment_id": admin.attach(conversation, "note.txt", "Bins go out on Monday.")["id"],
        "import_id": import_file(admin, split_export())["id"],
        "model": "ragchat",
    }, declined


def test_each_of_its_routes_replies_as_its_schema_says(release, past, site, model):
    ids, declined = one_of_everything(site.admin, model)
    said = [{"role": "user", "content": "Hello"}]
    question = {"json": {"content": filling.KETTLES}}
    file = {"files": {"file": ("hours.txt", b"We close at six.")}}
    # In the order in which they are sent, after the routes that only read or preview.
    writes = {
        "rate_answer": {"json": {"helpful": True}},
        "erase_rating": {"params": {"preview": "true"}},
        "mark_question": {"json": {"handled": True}},
        "take_question_back": {"turn_id": declined["id"]},
        "send_question": {"turn_id": declined["id"]},
        "decide_step": {"json": {"step": 1, "approve": True}, "refused": 404},
        "retry_answer": {},
        "edit_question": question | {"turn_id": declined["parent"]},
        "show_branch": {},
        "ask": question,
        "stop_answer": {},
        "start_conversation": {"json": {"temporary": True}},
        "change_conversation": {"json": {"title": "Home", "pinned": True}},
        "import_conversations": {"json": {"conversations": [{"messages": said}]}},
        "attach_file": file,
        "create_project": {"json": {"name": "Cars"}},
        "change_project": {"json": {"name": "Ships"}},
        "add_fact": {"json": {"text": "I live in Hull"}},
        "change_fact": {"json": {"pinned": True}},
        "search_memory": {"json": {"query": "Where do I live?"}},
        "set_consent": {"json": {"memory": "on"}},
        "learn_from_earlier": {},
        "search_passages": {"json": {"query": "kettles", "history": said, "k": 3}},
        "file_document": {"json": {"tags": ["site"]}},
        "retry_document": {"refused": 409},
        "add_document": file,
        "replace_document": {"files": {"file": ("gate.txt", b"The gate opens at eight.")}},
        "create_collection": {"json": {"name": "Tax"}},
        "change_collection": {"json": {"restricted": True}},
        "delete_collection": {},
        "set_retention": {"json": {"facts": 30}},
        "import_export": {"files": {"file": ("ada.zip", past.export)}},
        "complete_chat": {"json": {"model": "ragchat", "messages": said}},
        "create_response": {"json": {"model": "ragchat", "input": said}},
        "erase_me": {"refused": 409},
    }
    order, gone = list(writes), []
    routes = offers.operations(past.offered["schema"])
    for route, operation in sorted(
        routes.items(),
        key=lambda pair: order.index(name) if (name := pair[1]["operationId"]) in writes else -1,
    ):
        takes = {parameter["name"] for parameter in operation.get("parameters", [])}
        query = {"q": "kettles", "html": "true", "preview": "true"}
        reading = {"params": {name: query[name] for name in takes & query.keys()}}
        request = dict(writes.get(operation["operationId"], reading))
        refused = request.pop("refused", None)
        path = operation["path"].format(**ids | {"turn_id": request.pop("turn_id", ids["turn_id"])})
        response = site.admin.http.request(operation["method"], site.server.url + path, **request)
        gone += unlike_the_schema(route, operation, response, refused)
    assert not release.unannounced(gone)


def unlike_the_schema(route, operation, response, refused):
    status = "default" if response.status_code == refused else str(response.status_code)
    media = response.headers.get("Content-Type", "").split(";")[0]
    declared = operation["responses"].get(status)
    if declared is None or (response.content and media not in declared.get("content", {})):
        yield f"{response.status_code} {response.text[:200]}", route
    elif media == "application/json":
        shape = declared["content"][media]["schema"]
        validator = jsonschema_rs.Draft202012Validator(shape, validate_formats=True)
        for error in validator.iter_errors(response.json()):
            names = [each for each in error.instance_path if isinstance(each, str)]
            yield route, getattr(error.kind, "property", None) or [route, *names][-1]


def test_its_socket_events_are_still_taken_and_sent(release, past, site, model):
    documented = {"in": {}, "out": {}}
    for direction, table in re.findall(
        r"(?m)^\| (In|Out) \|.*\n((?:\|.*\n)+)", release.page("api.md")
    ):
        for type, fields in re.findall(r'`\{type: "(\w+)"(.*?)\}`', table):
            documented[direction.lower()][type] = set(re.findall(r", (\w+)\b(?!\?)", fields))
    question = "How long may kettles be returned?"
    ada, sent, events, hold = site.ada, set(), [], threading.Event()
    with ada.socket(ada.start()) as socket:
        socket.send("ask", content="I work as a nurse.")
        events += socket.until("memory_updated")
    settle(site.admin)  # or reading for facts could take a reply that is scripted for an answer
    with ada.socket(ada.start(assistant=past.assistant), "?html=true") as socket:

        def send(type, until, **fields):
            sent.add(type)
            socket.send(type, **fields)
            events.extend(socket.until(until))
            return events[-1]

        model.script(calling("search_documents", {"query": "kettles"}), Reply(["45 days [1]."]))
        first = send("ask", "done", content=question, client_id="a")["turn"]
        assert send("resume", "delta", turn=first["id"], offset=3)["text"] == first["content"][3:]
        events += socket.until("done")
        assert send("retry", "done", turn=first["id"])["turn"]["parent"] == first["parent"]
        send("edit", "done", turn=first["parent"], content=question, client_id="b")
        send("show", "changed", turn=first["id"])
        send("ask", "error", content="")

        model.script(Reply(["Let me see. ", "</think>", "45 days. "], hold=hold, hold_after=1))
        send("ask", "delta", content=question)
        hold.set()
        events += socket.until("done")
        model.script(Reply(["45 days. "], hold=threading.Event()))
        send("ask", "started", content=question)
        assert send("stop", "done")["turn"]["status"] == "stopped"

    assert documented["in"] and documented["out"]
    gone = [("not sent by this test", type) for type in documented["in"].keys() - sent]
    for type, fields in documented["out"].items():
        seen = [event for event in events if event["type"] == type]
        gone += [(type, name) for event in seen for name in fields - event.keys()]
        gone += [] if seen else [("events", type)]
    assert not release.unannounced(gone)


def documented_commands(release):
    """Each command's flags, from the table of commands and from every example."""
    first_cells = "\n".join(re.findall(r"(?m)^\|(.*?)\|", release.page("commands.md")))
    examples = re.findall(r"(?m)(?:^|web )ragchat (.*)", "\n".join(code_in(release.user_docs)))
    commands = {}
    for usage in code_in(first_cells) + examples:
        if found := re.match(r"[a-z]+\b", usage):
            commands.setdefault(found[0], set()).update(re.findall(r"--[a-z-]+", usage))
    return commands


def test_its_commands_and_settings_are_still_taken(release, tmp_path):
    commands = documented_commands(release)
    first_cells = "\n".join(re.findall(r"(?m)^\|(.*?)\|", release.page("settings.md")))
    settings = [name for name in code_in(first_cells) if name.isupper()]
    probe = [Path(__file__).with_name("probe.py"), " ".join(commands), " ".join(settings)]
    before, now = (json.loads(run_python(code, tmp_path, *probe)) for code in (release, TODAY))
    assert "--port" in commands["serve"] and "DATABASE_URL" in settings

    gone = []
    for command, flags in commands.items():
        was, offered = (
            set(re.findall(r"--[a-z-]+", each["help"][command])) for each in (before, now)
        )
        assert flags | {"--help"} <= was, command
        gone += (
            [(command, flag) for flag in flags - offered] if offered else [("commands", command)]
        )
    for name in settings:
        assert before["values"][name], f"probe.py needs a value for {name}"
        if set(before["values"][name]).isdisjoint(now["values"][name]):
            gone.append(("settings", name))
    assert not release.unannounced(gone)
