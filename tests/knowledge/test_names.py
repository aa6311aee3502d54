"""Which document an upload is a version of."""

import pytest
from django.core.management import call_command
from django.db.models import F

from knowledge.models import DEFAULT_COLLECTION_ID, Document
from tests.knowledge.test_documents import NEW, OLD, found
from tests.support.clients import expect

pytestmark = pytest.mark.both_profiles


def send(client, name, text, **fields):
    return client.post(
        "documents/", files={"file": ("a.md", text)}, data={"filename": name} | fields
    )


def closed(staff, name="Pay"):
    return expect(staff.post("collections/", json={"name": name, "restricted": True}), 201)["id"]


def move(staff, document, collection):
    expect(staff.patch(f"documents/{document['id']}/", json={"collection": collection}))


def folder(parent, name, text):
    (parent / name).mkdir(exist_ok=True)
    (parent / name / "policy.md").write_text(text)
    return parent / name


def stored_by_the_release(staff, name, text):
    document = staff.add(name, text)
    Document.objects.update(short_name=F("filename"))
    return document


@pytest.mark.parametrize("name", ["hr/salaries.md", "salaries.md"])
@pytest.mark.parametrize("place", [{}, {"collection": str(DEFAULT_COLLECTION_ID)}])
def test_a_moved_document_is_found_again_and_stays_restricted(staff, member, name, place):
    document, pay = expect(send(staff, name, OLD, **place), 202), closed(staff)
    staff.settled(document["id"])
    assert (document["replaced"], found(member)) == (False, [OLD])
    move(staff, document, pay)
    assert expect(send(staff, name, OLD, **place))["id"] == document["id"]
    assert expect(send(staff, name, NEW, **place), 202)["replaced"]
    assert staff.settled(document["id"])["collection"] == pay
    assert (found(staff), found(member)) == ([NEW], [])


def test_it_is_found_under_its_name_after_a_file_of_another_failed_to_replace_it(staff, member):
    document = staff.add("policy.md", OLD, collection=closed(staff))
    staff.post(f"documents/{document['id']}/replace/", files={"file": ("new.pdf", b"No PDF")})
    assert staff.settled(document["id"])["status"] == "failed"
    again = staff.add("policy.md", OLD)
    assert (again["id"], again["filename"], found(member)) == (document["id"], "policy.md", [])


def test_a_file_for_a_few_never_takes_the_place_of_one_that_everyone_reads(staff, member):
    staff.add("policy.md", OLD)
    private = staff.add("policy.md", NEW, collection=closed(staff))
    assert expect(staff.upload("policy.md", NEW))["id"] == private["id"]
    assert (sorted(found(staff)), found(member)) == ([NEW, OLD], [OLD])


def test_an_upload_that_could_mean_two_documents_is_refused(staff):
    for name in ("Law", "Pay"):
        staff.add("policy.md", OLD, collection=closed(staff, name))
    assert "“Law”, “Pay”" in expect(staff.upload("policy.md", NEW), 409)["detail"]
    assert found(staff) == [OLD, OLD]


def test_an_upload_can_ask_to_replace_nothing(staff):
    document = staff.add("policy.md", OLD, replace="false")
    expect(staff.upload("policy.md", OLD, replace="false"))
    assert expect(staff.upload("policy.md", NEW, replace="false"), 409)["code"] == "would_replace"
    assert staff.settled(document["id"]) == document


def test_namesakes_in_two_folders_are_two_documents(staff, tmp_path, monkeypatch):
    staff.add("policy.md", "A lone file.")
    call_command("ingest", folder(tmp_path, "fin", OLD))
    monkeypatch.chdir(folder(tmp_path, "legal", NEW))
    call_command("ingest", ".")
    names = {hit["filename"]: hit["text"] for hit in staff.search("refunds")}
    assert names == {"fin/policy.md": OLD, "legal/policy.md": NEW, "policy.md": "A lone file."}


def test_a_document_is_found_under_the_name_that_the_release_gave_it(
    staff, member, tmp_path, capsys
):
    document = stored_by_the_release(staff, "policy.md", OLD)
    move(staff, document, closed(staff))
    call_command("ingest", folder(tmp_path, "hr", NEW))
    assert "replaced: hr/policy.md (in Pay)" in capsys.readouterr().out
    again = expect(staff.upload("policy.md", NEW))
    assert (again["id"], again["filename"]) == (document["id"], "hr/policy.md")
    assert (found(staff), found(member)) == ([NEW], [])
    assert not expect(send(staff, "fin/policy.md", OLD), 202)["replaced"]


def test_of_two_folders_the_one_that_it_came_from_claims_it(staff, tmp_path):
    document = stored_by_the_release(staff, "policy.md", OLD)
    call_command("ingest", folder(tmp_path, "fin", NEW), folder(tmp_path, "legal", OLD))
    now = staff.settled(document["id"])
    assert (now["filename"], now["revision"], len(found(staff))) == ("legal/policy.md", 0, 2)
