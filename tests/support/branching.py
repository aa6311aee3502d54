"""Making branches and moving between them, from outside."""

from tests.support.clients import expect


def edit(client, conversation, question, content, **fields):
    address = f"conversations/{conversation}/turns/{question}/edit/"
    return expect(client.post(address, json={"content": content, **fields}), 201)


def retry(client, conversation, answer):
    return expect(client.post(f"conversations/{conversation}/turns/{answer}/retry/"), 201)


def show(client, conversation, turn):
    response = client.post(f"conversations/{conversation}/turns/{turn}/show/")
    assert response.status_code == 204, response.text


def ids(client, conversation):
    return [turn["id"] for turn in client.turns(conversation)]
