"""Every way by which an answer reaches its owner, and changes to the documents under it."""

from tests.support.clients import expect
from tests.support.exports import export_of


def ways_to(client, words):
    """Those by which this person can read the words."""
    read = {
        "search": client.get("conversations/search/", params={"q": words}).text,
        "recall": client.post("memories/search/", json={"query": words}).text,
        "export": export_of(client).text,
        "page": "",
        "download": "",
    }
    for conversation in expect(client.get("conversations/"))["results"]:
        address, turns = f"conversations/{conversation['id']}/", client.turns(conversation["id"])
        read["download"] += client.get(f"{address}markdown/").text
        read["page"] += str(turns)
        for turn in [turn for turn in turns if turn["mode"]][-2:]:
            for part in ("trace", "source"):
                read["page"] += client.get(f"{address}turns/{turn['id']}/{part}/").text
    return {way for way, text in read.items() if words.lower() in text.lower()}


def new_collection(staff, name, restricted=False):
    return expect(staff.post("collections/", json={"name": name, "restricted": restricted}), 201)[
        "id"
    ]


def restrict(staff, collection, restricted=True):
    expect(staff.patch(f"collections/{collection}/", json={"restricted": restricted}))


def replace(staff, document, text):
    file = {"file": (document["filename"], text)}
    expect(staff.post(f"documents/{document['id']}/replace/", files=file), 202)
    return staff.settled(document["id"])
