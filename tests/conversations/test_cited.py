import pytest

from conversations.history.citations import supporting_sentences
from tests.support.clients import expect
from tests.support.handbook import PAGE, QUESTION, SENTENCE, handbook

REFUND, CARD, GIFT = SENTENCES = [
    "Refunds take 5 to 7 business days.",
    "Refunds go to the card that paid.",
    "Gift vouchers never expire.",
]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("A refund goes back to your card [1].", [CARD]),
        ("Your refund takes 5 to 7 days. [1] Vouchers never expire [2].", [REFUND]),
        ("Refunds take 7 days [2], and vouchers never expire [3][1].", [GIFT]),
        ("- Refunds take 7 days [1]\n- Gift vouchers last [1, 2]", [REFUND, GIFT]),
        ("It goes to the card that paid.", [CARD]),
        ("According to [1], vouchers never expire.", [GIFT]),
        ("The office is closed on business holidays and at night [1].", []),
        ("", []),
    ],
)
def test_the_marked_sentences_are_those_that_the_citation_stands_for(answer, expected):
    assert supporting_sentences(answer, 1, " ".join(SENTENCES)) == expected


def cite(client):
    chat = client.start()
    return f"conversations/{chat}/turns/{client.ask(chat, QUESTION)['id']}/source/"


def marked(view):
    return [part["text"] for each in view["passages"] for part in each["parts"] if part["marked"]]


def test_a_citation_opens_in_its_document_and_leads_to_the_files_page(staff, member):
    content = handbook()
    document = staff.add("handbook.pdf", content)["id"]
    address = cite(member)
    view = expect(member.get(address, params={"number": 1}))
    indexed = expect(member.get(f"documents/{document}/passages/"))["results"]
    texts = ["".join(part["text"] for part in each["parts"]) for each in view["passages"]]
    assert texts == [each["text"] for each in indexed] and len(texts) > PAGE
    assert [each["page"] for each in view["passages"] if each["cited"]] == [PAGE]
    assert SENTENCE in marked(view) and not view["changed"]
    assert view["original"] == f"/api/v1/documents/{document}/file/#page={PAGE}"
    file = member.get(f"documents/{document}/file/", headers={"Accept": "application/pdf"})
    assert (file.content, file.headers["Content-Type"]) == (content, "application/pdf")
    assert file.headers["Content-Disposition"] == 'inline; filename="handbook.pdf"'
    assert member.get(address, params={"number": 99}).status_code == 404
    assert member.get(address, params={"number": "one"}).status_code == 400


def test_a_replaced_document_is_shown_only_if_it_still_has_the_passage(staff, member):
    staff.add("handbook.pdf", handbook())
    address = cite(member)
    before = expect(member.get(address))
    staff.add("handbook.pdf", handbook() + b"\n")
    assert expect(member.get(address)) == before
    staff.add("handbook.pdf", handbook("Parental leave lasts 120 days."))
    view = expect(member.get(address))
    assert (view["changed"], len(view["passages"]), marked(view)) == (True, 1, marked(before))
    assert view["original"].endswith("/file/")


def test_the_text_and_the_file_close_with_their_collection(staff, member):
    collection = expect(staff.post("collections/", json={"name": "People"}), 201)["id"]
    document = staff.add("handbook.pdf", handbook(), collection=collection)["id"]
    addresses = [cite(member), f"documents/{document}/file/"]
    assert [member.get(each).status_code for each in addresses] == [200, 200]
    download = addresses[0].split("turns/")[0] + "markdown/"
    assert f"handbook.pdf, page {PAGE}" in member.get(download).text
    expect(staff.patch(f"collections/{collection}/", json={"restricted": True}))
    assert [member.get(each).status_code for each in addresses] == [404, 404]
    assert "handbook.pdf" not in member.get(download).text


@pytest.mark.parametrize("name", ["page.html", "page.pdf"])
def test_a_web_page_is_only_ever_saved(staff, name):
    content = b"<html><script>alert(1)</script><p>Refunds take a week.</p></html>"
    file = staff.get(f"documents/{staff.add(name, content)['id']}/file/")
    assert (file.content, file.headers["Content-Type"]) == (content, "application/octet-stream")
    assert file.headers["Content-Disposition"] == f'attachment; filename="{name}"'
    assert file.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in file.headers["Content-Security-Policy"]
