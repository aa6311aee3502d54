"""What the fault tests ask, and what must hold after every fault."""

import threading

from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.processes import run_ragchat
from tests.support.services import wait_until

REFUNDS = "Refunds take 5 to 7 business days."
QUESTION = "How long do refunds take?"
NUMBERS = [f"{n} " for n in range(1, 41)]
WHOLE = "".join(NUMBERS)


def new_token(name, role, settings):
    added = run_ragchat("adduser", name, "--role", role, "--token", **settings)
    assert added.returncode == 0, added.stderr
    return added.stdout.split()[-1]


def begin_answer(socket, model):
    """Asks, and returns the answer's id once it has paused after "3 ", with what lets it go on."""
    release = threading.Event()
    model.script(Reply(NUMBERS, hold=release, hold_after=3))
    socket.send("ask", content=QUESTION, client_id="asked once")
    turn = socket.until("started")[-1]["turn"]
    socket.read_until("3 ")
    return turn, release


def said(client, conversation):
    return [(turn["content"], turn["status"]) for turn in client.turns(conversation)]


def rules(count):
    return "".join(f"# Rule {n}\n\nSee part {n}.\n\n" for n in range(count))


def passages_of(staff, document_id):
    return expect(staff.delete(f"documents/{document_id}/?preview=true"))["erased"]["passages"]


def check_settled(admin):
    wait_until(lambda: admin.get("status/").json().get("pending_jobs") == 0, 90, "the jobs")
