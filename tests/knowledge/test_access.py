import uuid

import pytest

from knowledge.models import DEFAULT_COLLECTION_ID
from knowledge.search.scope import EVERYTHING, documents_within
from ragchat.accounts import groups
from ragchat.audit.models import AuditEntry
from tests.support.clients import expect
from tests.support.traces import has_figure

pytestmark = pytest.mark.both_profiles

QUESTION = "How large is the annual bonus?"
PUBLIC, SECRET = "The annual bonus is paid in March.", "The annual bonus is 4711 euros."


@pytest.fixture
def payroll(staff):
    return groups.create_group("Payroll", staff.user)


@pytest.fixture
def pay(staff, payroll):
    """The address of a collection that only Payroll reads. It holds one of two documents."""
    fields = {"name": "Pay", "groups": [str(payroll.pk)]}
    collection = expect(staff.post("collections/", json=fields), 201)["id"]
    staff.add("dates.txt", PUBLIC)
    staff.add("salaries.txt", SECRET, collection=collection, tags=["board"])
    return f"collections/{collection}/"


def readable(client, **filters):
    return {result["filename"] for result in client.search(QUESTION, **filters)}


def listed(client, route, field, **query):
    return [row[field] for row in expect(client.get(route, params=query))["results"]]


def secret_address(staff):
    return f"documents/{listed(staff, 'documents/', 'id', name='salaries')[0]}/"


def test_an_outsider_finds_nothing_of_a_restricted_collection(pay, staff, member):
    address = secret_address(staff)
    assert readable(staff) == {"dates.txt", "salaries.txt"}
    assert readable(member) == {"dates.txt"}
    assert not readable(member, tags=["board"])
    assert not readable(member, collections=[pay.split("/")[1]])
    assert not readable(member, documents=[address.split("/")[1]])
    assert listed(member, "documents/", "filename") == ["dates.txt"]
    assert listed(member, "collections/", "name") == ["General"]
    assert listed(member, "tags/", "name") == []
    for route in (pay, address, f"{address}passages/"):
        assert (staff.get(route).status_code, member.get(route).status_code) == (200, 404)


def test_a_prompt_holds_a_restricted_passage_only_for_its_groups(pay, payroll, staff, asker, model):
    asker.ask(asker.start(), QUESTION)
    sent = str(model.requests)
    assert PUBLIC in sent and not has_figure(sent, 4711) and "salaries" not in sent
    groups.add_member(payroll, asker.user, staff.user)
    asker.ask(asker.start(), QUESTION)
    assert SECRET in str(model.requests[-1])


def test_an_old_answer_shows_a_source_only_while_it_may_be_read(pay, payroll, staff, asker):
    groups.add_member(payroll, asker.user, staff.user)
    conversation = asker.start()
    answer = asker.ask(conversation, QUESTION)
    assert SECRET in [source["text"] for source in answer["sources"]]
    groups.remove_member(payroll, asker.user, staff.user)
    assert [source["text"] for source in asker.turns(conversation)[1]["sources"]] == [PUBLIC]
    with asker.socket(conversation, "?html=true") as socket:
        socket.send("resume", turn=answer["id"], offset=0)
        assert "salaries" not in str(socket.until("done"))


def test_only_saying_so_opens_a_collection(pay, payroll, staff, member):
    groups.add_member(payroll, member.user, staff.user)
    assert expect(staff.patch(pay, json={"name": "Wages"}))["groups"] == [str(payroll.pk)]
    assert "salaries.txt" in readable(member)
    groups.delete_group(payroll, staff.user)
    assert expect(staff.patch(pay, json={"groups": []}))["restricted"]
    assert readable(member) == {"dates.txt"}
    expect(staff.patch(pay, json={"restricted": False}))
    assert "salaries.txt" in readable(member)


def test_a_collection_is_deleted_once_its_documents_have_moved(pay, staff, member):
    assert "still holds" in expect(staff.delete(pay), 409)["detail"]
    moved = staff.patch(secret_address(staff), json={"collection": str(DEFAULT_COLLECTION_ID)})
    assert expect(moved)["tags"] == ["board"]
    assert "salaries.txt" in readable(member)
    assert staff.delete(pay).status_code == 204
    assert listed(staff, "collections/", "name") == ["General"]


def test_a_move_does_not_overwrite_a_namesake(pay, staff):
    address = secret_address(staff)
    staff.add("salaries.txt", "Salaries are paid monthly.", collection=str(DEFAULT_COLLECTION_ID))
    change = {"collection": str(DEFAULT_COLLECTION_ID), "tags": []}
    assert "same name" in expect(staff.patch(address, json=change), 409)["detail"]
    assert expect(staff.get(address))["tags"] == ["board"]


def test_the_default_collection_stays_and_is_open(staff):
    default = f"collections/{DEFAULT_COLLECTION_ID}/"
    assert staff.patch(default, json={"name": "Few", "restricted": True}).status_code == 409
    assert staff.delete(default).status_code == 409
    assert expect(staff.get(default))["name"] == "General"


def test_a_collection_is_checked(staff, payroll):
    for fields, status in [
        ({"name": "general"}, 409),
        ({"name": " "}, 400),
        ({"name": "Pay", "groups": [str(uuid.uuid4())]}, 400),
        ({"name": "Pay", "groups": ["Payroll"]}, 400),
        ({"name": "Pay", "groups": [str(payroll.pk)], "restricted": False}, 400),
    ]:
        expect(staff.post("collections/", json=fields), status)
    assert listed(staff, "collections/", "name") == ["General"]


def test_the_index_gets_no_filter_for_someone_who_reads_everything(pay, payroll, staff, member):
    assert documents_within(staff.user, EVERYTHING) is None
    assert [each.filename for each in documents_within(member.user, EVERYTHING)] == ["dates.txt"]
    groups.add_member(payroll, member.user, staff.user)
    assert documents_within(member.user, EVERYTHING) is None
    member.user.is_active = False
    assert list(documents_within(member.user, EVERYTHING)) == []


def test_each_change_of_access_is_logged(pay, payroll, staff, member):
    for change in (groups.add_member, groups.add_member, groups.remove_member):
        change(payroll, member.user, staff.user)
    expect(staff.patch(secret_address(staff), json={"collection": str(DEFAULT_COLLECTION_ID)}))
    expect(staff.patch(pay, json={"name": "Wages", "restricted": False}))
    staff.delete(pay)
    groups.delete_group(payroll, staff.user)
    entries = AuditEntry.objects.filter(actor_id=staff.user.pk).order_by("number")
    entries = list(entries.exclude(action__in=["token.issued", "document.added"]))
    assert [entry.action for entry in entries] == [
        "group.created",
        "collection.created",
        "collection.access_changed",
        "group.member_added",
        "group.member_removed",
        "document.moved",
        "collection.renamed",
        "collection.access_changed",
        "collection.deleted",
        "group.deleted",
    ]
    assert entries[2].details == {"restricted": True, "groups": str(payroll.pk)}
    assert entries[3].subject_id == member.user.pk
