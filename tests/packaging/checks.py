from pathlib import Path

from tests.support import shop
from tests.support.clients import Client
from tests.support.processes import run_ragchat

CHECKOUT = Path(__file__).parents[2]


def check_upload_is_cited(server, **settings):
    added = run_ragchat("adduser", "ada", "--role", "admin", "--token", **settings)
    assert added.returncode == 0, added.stderr
    admin = Client(server, added.stdout.split()[-1])
    question, fact, filename = shop.DIALOGUE[0]
    assert admin.add(filename, shop.DOCUMENTS[filename].encode())["status"] == "ready"
    answer = admin.ask(admin.start(), question)
    assert fact in answer["content"], f"{answer}\n{server.output}"
    assert [source["filename"] for source in answer["sources"]] == [filename]
