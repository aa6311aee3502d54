"""A person using a running server from outside, over HTTP and the socket."""

import json
from contextlib import contextmanager

import httpx2
from websockets.sync.client import connect

from tests.support.services import wait_until


class Client:
    def __init__(self, server, token, user=None):
        self.server, self.token, self.user = server, token, user
        self.headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(
            base_url=f"{server.url}/api/v1/",
            headers=self.headers,
            timeout=60,
            trust_env=False,
            verify=False,  # plain HTTP: loading the system's certificates would only cost time
        )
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
        def ended():
            document = expect(self.get(f"documents/{document_id}/"))
            return document if document["status"] != "pending" else None

        return wait_until(ended, 60, "the document")

    def try_attaching(self, conversation, filename, content):
        address = f"conversations/{conversation}/attachments/"
        return self.post(address, files={"file": (filename, content)})

    def attach(self, conversation, filename, content):
        """Returns the attachment once it is ready or failed."""
        sent = expect(self.try_attaching(conversation, filename, content), 202)
        return self.ended(f"conversations/{conversation}/attachments/{sent['id']}/")

    def ended(self, address):
        def job():
            found = expect(self.get(address))
            return found if found["status"] != "pending" else None

        return wait_until(job, 90, address)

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

    def read_until(self, words):
        """The text of the deltas, up to the first that completes these words."""
        events = []
        while words not in joined(events):
            events += self.until("delta")
        return joined(events)


@contextmanager
def open_socket(server, conversation, headers, query="", **options):
    url = f"ws://127.0.0.1:{server.port}/ws/conversations/{conversation}/{query}"
    with connect(
        url, additional_headers=headers, proxy=None, max_size=None, **options
    ) as connection:
        yield Socket(connection)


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
