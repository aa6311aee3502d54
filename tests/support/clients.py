"""A person using a server from outside, over HTTP and the socket. It is an App or a real one."""

import json
from contextlib import contextmanager

import httpx2
from websockets.sync.client import connect

from tests.support.in_process import App
from tests.support.services import wait_until


class Client:
    def __init__(self, server, token, user=None):
        self.server, self.token, self.user = server, token, user
        self.headers = {"Authorization": f"Bearer {token}"}
        self.http = http_client(server, "/api/v1/", headers=self.headers)
        self.get, self.post = self.http.get, self.http.post
        self.patch, self.delete = self.http.patch, self.http.delete

    def on(self, server):
        return Client(server, self.token, self.user)

    def start(self, **fields):
        return expect(self.post("conversations/", json=fields), 201)["id"]

    def ask(self, conversation, content):
        return expect(self.try_asking(conversation, content), 201)

    def try_asking(self, conversation, content):
        # Through json.dumps, which can carry a lone surrogate.
        return self.post(
            f"conversations/{conversation}/turns/",
            content=json.dumps({"content": content}),
            headers={"Content-Type": "application/json"},
        )

    def turns(self, conversation, **query):
        return expect(self.get(f"conversations/{conversation}/turns/", params=query))["results"]

    def rate(self, conversation, answer, **rating):
        return self.http.put(f"conversations/{conversation}/turns/{answer}/rating/", json=rating)

    def search(self, query, **fields):
        return expect(self.post("search/", json={"query": query, **fields}))["results"]

    def upload(self, filename, content, **fields):
        return self.post("documents/", files={"file": (filename, content)}, data=fields)

    def add(self, filename, content, **fields):
        """Uploads, and returns the document once it is ready or failed."""
        return self.settled(expect(self.upload(filename, content, **fields), 202)["id"])

    def settled(self, document_id):
        return self.ended(f"documents/{document_id}/")

    def try_attaching(self, conversation, filename, content):
        address = f"conversations/{conversation}/attachments/"
        return self.post(address, files={"file": (filename, content)})

    def attach(self, conversation, filename, content):
        """Returns the attachment once it is ready or failed."""
        sent = expect(self.try_attaching(conversation, filename, content), 202)
        return self.ended(f"conversations/{conversation}/attachments/{sent['id']}/")

    def project(self, files=(), **fields):
        """Returns its id, once those files, each a name and its content, have been read."""
        project = expect(self.post("projects/", json={"name": "Roof"} | fields), 201)["id"]
        for name, content in dict(files).items():
            address = f"projects/{project}/attachments/"
            sent = expect(self.post(address, files={"file": (name, content)}), 202)
            self.ended(f"{address}{sent['id']}/")
        return project

    def ended(self, address):
        def job():
            found = expect(self.get(address))
            return found if found["status"] != "pending" else None

        return after_jobs(self.server, job, address)

    def socket(self, conversation, query="", **options):
        return open_socket(self.server, conversation, self.headers, query, **options)


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def send(self, type, **fields):
        self.connection.send(json.dumps({"type": type, **fields}))

    def receive(self):
        return json.loads(self.connection.recv(30))

    def until(self, type):
        """The events up to and including the next one of this type."""
        events = [self.receive()]
        while events[-1]["type"] != type:
            assert events[-1]["type"] != "error", events[-1]
            events.append(self.receive())
        return events

    def read_until(self, words, start=""):
        """The text of the deltas, up to the first that completes these words."""
        events = []
        while words not in joined(events, start):
            events += self.until("delta")
        return joined(events, start)


def http_client(server, path="", kind=httpx2.Client, **options):
    return kind(
        base_url=server.url + path,
        transport=server.transport if isinstance(server, App) else None,
        timeout=60,
        trust_env=False,
        verify=False,  # loading the system's certificates would only cost time
        **options,
    )


@contextmanager
def open_socket(server, conversation, headers, query="", **options):
    path = f"/ws/conversations/{conversation}/{query}"
    if isinstance(server, App):
        opening = server.connect(path, headers, **options)
    else:
        url = f"ws://127.0.0.1:{server.port}{path}"
        opening = connect(url, additional_headers=headers, proxy=None, max_size=None, **options)
    with opening as connection:
        yield Socket(connection)


def after_jobs(server, check, what):
    """What `check` gives once the jobs are done. Only a real server has to be waited for."""
    if not isinstance(server, App):
        return wait_until(check, 120, what)
    server.run_jobs()
    result = check()
    assert result, f"the jobs are done, and {what} is still pending"
    return result


def joined(events, start=""):
    """Also checks that every delta begins exactly where the text so far ends."""
    text = start
    for event in events:
        if event["type"] == "delta":
            assert event["offset"] == len(text)
            text += event["text"]
    return text


def expect(response, status=200):
    assert response.status_code == status, response.text
    return response.json()
