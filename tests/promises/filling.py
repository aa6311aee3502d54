"""Fills a store through a release's own commands, pages, REST API and socket."""

import io
import json
import re
from types import SimpleNamespace
from zipfile import ZipFile

from tests.promises.offers import offered_by
from tests.scripted_model import Reply, ScriptedModel
from tests.support.browsing import signed_in, submit, visitor
from tests.support.clients import Client, expect
from tests.support.erasing import parrot
from tests.support.exports import export_of
from tests.support.fixtures import PASSWORD
from tests.support.following import new_collection, replace
from tests.support.services import wait_until
from tests.support.traces import new_marker

RETURNS = "Kettles may be returned within 45 days. The form for that is RX-2041."
BONUS = "The yearly bonus is 12 percent of salary, and is paid in March."
LEASE = "The rent for the flat is 950 pounds a month."
KETTLES = "How long may kettles be returned? Привет 🙂"
ERASED, HELD = "Quillfeather", "Marrowgate"


def fill(store, release, folder):
    (folder / "returns.txt").write_text(RETURNS)
    options = ["--role", "admin", "--token", "--password-stdin"]
    token = store.run(release, "adduser", "admin", *options, stdin=PASSWORD).stdout.split()[-1]
    store.run(release, "ingest", folder / "returns.txt", "--tag", "shop")
    with store.serving(release) as server:
        admin, office = Client(server, token), signed_in(server, SimpleNamespace(username="admin"))
        ada, bob, eve, kim = (_invited(server, office, n) for n in ("ada", "bob", "eve", "kim"))
        ids = _organise(admin, office)
        ids |= _talk(ada, admin, ids["assistant"])
        ids["erased"] = _erase_a_conversation(ada, admin)
        ids["held"] = _erase_under_a_hold(bob, admin, office)
        ids["bob"] = expect(bob.get("me/"))["id"]
        eve.ask(eve.start(), KETTLES)
        settle(admin)
        ids["passwords"] = _ask_a_model(kim, admin, office)

        people = {"admin": admin, "ada": ada, "bob": bob}
        shown = {name: shown_to(person) for name, person in people.items()}
        export = ada.get("me/export/").content
        exported = {"ada": lists_in(export), "bob": lists_in(bob.get("me/export/").content)}
        store.run(release, "backup", folder / "backup.zip")
        expect(eve.delete("me/"))  # so that only the ledger knows of it
        return SimpleNamespace(
            **ids,
            store=store,
            backup=folder / "backup.zip",
            tokens={
                name: person.token for name, person in (people | {"eve": eve, "kim": kim}).items()
            },
            shown=shown,
            export=export,
            exported=exported,
            offered=offered_by(server, admin, office, release),
        )


def settle(admin):
    wait_until(lambda: not expect(admin.get("status/"))["pending_jobs"], 120, "the jobs")


def shown_to(person):
    """All that the REST API shows this person, by address."""
    shown = {}

    def read(address):
        response = person.get(address)
        is_json = response.headers["Content-Type"] == "application/json"
        shown[address] = expect(response) if is_json else response.text
        return shown[address]

    for address in ("me/", "me/consent/", "me/retention/", "collections/", "tags/", "assistants/"):
        read(address)
    read("projects/")
    if shown["me/"]["role"] == "admin":
        read("groups/")
    for document in read("documents/")["results"]:
        read(f"documents/{document['id']}/passages/")
        read(f"documents/{document['id']}/file/")
    for conversation in read("conversations/")["results"]:
        read(f"conversations/{conversation['id']}/turns/")
        read(f"conversations/{conversation['id']}/attachments/")
    for fact in read("memories/")["results"]:
        read(f"memories/{fact['id']}/")
    return shown


def lists_in(export):
    with ZipFile(io.BytesIO(export)) as archive:
        return {
            name: json.loads(archive.read(name)) if name.startswith("data/") else archive.read(name)
            for name in archive.namelist()
            if name.startswith(("data/", "files/"))
        }


def _invited(server, office, name):
    link = re.search(r"/join/[\w-]+/", submit(office, "/people/", role="member").text)[0]
    browser = visitor(server)
    _saved(submit(browser, link, username=name, password=PASSWORD, repeated=PASSWORD))
    page = submit(browser, "/account/", "/account/tokens/", name="laptop").text
    person = Client(server, re.search(r"rc_[\w-]+", page)[0])
    expect(person.http.put("me/consent/", json={"memory": "on"}))
    return person


def _organise(admin, office):
    _saved(submit(office, "/people/", "/people/groups/", name="Payroll"))
    (group,) = expect(admin.get("groups/"))["results"]
    _saved(submit(office, "/people/", f"/people/groups/{group['id']}/members/", username="ada"))
    pay = expect(admin.post("collections/", json={"name": "Pay", "groups": [group["id"]]}), 201)
    assert admin.add("bonus.txt", BONUS, collection=pay["id"])["status"] == "ready"
    assistant = {"instructions": "Speak like a butler.", "starters": "What is the bonus?"}
    form = "/admin/assistants/assistant/add/"
    _saved(submit(office, form, name="Jeeves", slug="jeeves", searches_again="on", **assistant))
    assistants = expect(admin.get("assistants/"))["results"]
    return {"assistant": next(each["id"] for each in assistants if each["name"] == "Jeeves")}


def _talk(ada, admin, assistant):
    project = expect(ada.post("projects/", json={"name": "Home"}), 201)["id"]
    branched = ada.start(project=project, assistant=assistant)
    with ada.socket(branched) as socket:
        socket.send("ask", content=KETTLES)
        first = socket.until("done")[-1]["turn"]
    left = ada.ask(branched, "What is the form called?")
    edit = f"conversations/{branched}/turns/{left['parent']}/edit/"
    expect(ada.post(edit, json={"content": "When is the yearly bonus paid?"}), 201)
    expect(ada.rate(branched, first["id"], helpful=True, comment="Just so"))

    attached = ada.start(title="The flat")
    assert ada.attach(attached, "lease.txt", LEASE)["status"] == "ready"
    ada.ask(attached, "How much is the rent?")

    for message in ("I live in Leeds.", "I have moved to York."):
        ada.ask(ada.start(), message)
        settle(admin)
    expect(ada.post("memories/", json={"text": "I prefer short answers"}), 201)
    slip = expect(ada.post("memories/", json={"text": "My manager is Dev Patel"}), 201)
    expect(ada.patch(f"memories/{slip['id']}/", json={"text": "My manager is Dee Shah"}))
    expect(ada.http.put("me/retention/", json={"traces": 20}))
    return {"branched": branched, "left": left, "attached": attached}


def _erase_a_conversation(ada, admin):
    conversation = ada.start()
    ada.ask(conversation, f"Remember that my boat is called {ERASED}")
    settle(admin)
    assert expect(ada.delete(f"conversations/{conversation}/"))["erased"]["facts"]
    return conversation


def _erase_under_a_hold(bob, admin, office):
    conversation = bob.start()
    bob.ask(conversation, f"I live in {HELD}.")
    settle(admin)
    page = f"/admin/accounts/user/{expect(bob.get('me/'))['id']}/"
    _saved(submit(office, page, f"{page}hold/"))
    assert expect(bob.delete(f"conversations/{conversation}/"), 202)["held"]
    return conversation


def _ask_a_model(kim, admin, office):
    """About three documents, until that is summarised. Then one is deleted and one replaced."""
    model, conversation, passwords = ScriptedModel().start(), kim.start(), {}
    model.default = parrot
    _saved(submit(office, "/admin/model/", address=model.url))
    for thing in ("vault", "printer", "garage"):
        marker, collection = new_marker(), new_collection(admin, thing)
        text = f"The password for the {thing} is {marker}."
        document = admin.add(f"{thing}.txt", text, collection=collection)
        passwords[thing] = SimpleNamespace(marker=marker, document=document)
    for thing, asked in passwords.items():
        model.script(Reply([f"It is {asked.marker} [1]."]))
        asked.conversation = conversation if thing == "vault" else kim.start()
        assert asked.marker in kim.ask(asked.conversation, f"The {thing}'s password?")["content"]
        settle(admin)
    for _ in range(12):
        kim.ask(conversation, "Say that more simply")
    settle(admin)
    summaries = [each["summary"] for each in export_of(kim).rows("conversations")]
    assert passwords["vault"].marker in str(summaries)
    submit(office, "/admin/model/", "/admin/model/disconnect/")
    model.close()
    replace(admin, passwords["printer"].document, "The printer has no password.")
    expect(admin.delete(f"documents/{passwords['garage'].document['id']}/"))
    return passwords


def _saved(response):
    assert response.status_code == 302, response.text
