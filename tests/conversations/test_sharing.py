import pytest
from django.utils import timezone

from conversations.governance.retention import apply_retention
from conversations.models import Share
from knowledge.models import Sighting
from ragchat.accounts.models import Group
from ragchat.audit.models import AuditEntry
from tests.attachments.test_pictures import screenshot
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, erased
from tests.support.remembering import consent, noting, settle, tell
from tests.support.traces import has_figure

REFUNDS, MERGER = "How long do refunds take?", "What is the price of the Falcon merger?"


def share(client, conversation, **fields):
    return expect(client.post(f"conversations/{conversation}/shares/", json=fields), 201)["id"]


def read(client, link):
    return [turn["content"] for turn in expect(client.get(f"shares/{link}/"))["turns"]]


@pytest.fixture
def colleague(make_client):
    return make_client()


@pytest.fixture
def board(staff, member):
    """A collection that the member may read, and the colleague may not."""
    group = Group.objects.create(name="Board")
    member.user.groups.add(group)
    fields = {"name": "Board papers", "restricted": True, "groups": [str(group.pk)]}
    collection = expect(staff.post("collections/", json=fields), 201)["id"]
    staff.add("merger.md", "The Falcon merger's price is 48 million.", collection=collection)
    return group, collection


def test_a_reader_gets_only_what_they_may_read_and_then_nothing(member, colleague, shop, board):
    link = share(member, conversation := tell(member, MERGER, REFUNDS))
    reply = colleague.get(f"shares/{link}/")
    assert read(colleague, link)[0] == REFUNDS and not expect(reply)["is_whole"]
    assert not any(word in reply.text for word in ("Falcon", "48 million", "merger.md"))
    assert expect(reply)["turns"][1]["sources"]
    assert Sighting.objects.filter(owner=colleague.user).exists()
    colleague.user.groups.add(board[0])
    assert "48 million" in read(colleague, link)[1]
    member.user.groups.clear()
    assert "48 million" not in str(read(colleague, link))
    assert colleague.delete(f"shares/{link}/").status_code == 404
    assert colleague.post(f"conversations/{conversation}/shares/").status_code == 404
    assert link not in str(list(AuditEntry.objects.values()))
    assert erased(member, f"shares/{link}/") == {"shared_links": 1}
    assert "revoked" in expect(colleague.get(f"shares/{link}/"), 404)["detail"]


def test_an_answer_from_a_replaced_document_is_left_out(member, colleague, staff):
    staff.add("phone.txt", "The night line is 555 0101.")
    link = share(member, tell(member, "What is the night line?"))
    assert read(colleague, link)
    staff.add("phone.txt", "There is no night line.")
    assert not read(colleague, link)


def test_it_has_only_what_its_owner_saw_and_is_made_once(member, colleague, shop):
    address = f"conversations/{(conversation := tell(member, REFUNDS))}/shares/"
    preview = expect(member.post(address, params={"preview": "true"}))
    assert preview["id"] is None and not Share.objects.exists()
    member.ask(conversation, "How do I start a return?")
    link = share(member, conversation, turns=preview["turns"])
    assert share(member, conversation, turns=preview["turns"]) == link
    member.ask(conversation, "Thanks")
    assert len(read(colleague, link)) == 2
    assert expect(member.get(address))["results"][0]["url"].endswith(f"/shared/{link}/")


def test_private_files_stay_out_unless_they_are_included(member, colleague, shop):
    conversation = member.start(project=member.project({"rent.txt": "The rent is 950 pounds."}))
    file = member.attach(conversation, "pets.txt", "The tenant may keep one cat.")["id"]
    member.ask(conversation, "May the tenant keep a cat?")
    member.ask(conversation, "How much is the rent?")
    assert "Nothing" in expect(member.post(f"conversations/{conversation}/shares/"), 409)["detail"]
    reply = colleague.get(f"shares/{share(member, conversation, files=[file])}/")
    assert "one cat" in reply.text and "rent" not in reply.text
    assert not has_figure(reply.text, 950)


@pytest.mark.parametrize("expires", [False, True])
def test_what_rests_on_memory_stays_out(asker, colleague, model, capable, shop, expires):
    model.reader = noting({"I live in Frome.": {}})
    tell(consent(asker), "I live in Frome.")
    replies = ["Hello.", "In Frome [m1].", "I Somerset.", "Five days [1]."]
    model.script(*(Reply([each]) for each in replies))
    conversation = tell(asker, "Hi", "Where do I live?", "Put that in Swedish", REFUNDS)
    if expires:
        asker.user.facts.all().delete()
    later = [] if expires else [REFUNDS, replies[3]]
    assert read(colleague, share(asker, conversation)) == ["Hi", "Hello.", *later]


def test_what_is_forgotten_or_erased_later_leaves_it(member, colleague, shop):
    conversation = tell(consent(member), "I live in Frome.", REFUNDS, "How do I start a return?")
    link = share(member, conversation)
    assert "Frome" in str(read(colleague, link))
    expect(member.delete(f"memories/{member.user.facts.get().pk}/"))
    settle(member)
    expect(member.delete(address_of_turn(member, conversation, 4)))
    assert read(colleague, link)[::2] == [REFUNDS]


@pytest.mark.both_profiles
@pytest.mark.parametrize("what", ["conversations/{}/", "conversations/{}/turns/", "me/"])
def test_erasing_the_original_ends_it(member, colleague, shop, what):
    link = share(member, conversation := tell(member, REFUNDS))
    assert expect(member.delete(what.format(conversation)))["erased"]["shared_links"] == 1
    assert colleague.get(f"shares/{link}/").status_code == 404


def test_a_deactivated_owners_link_shows_nothing(member, colleague, shop):
    link = share(member, tell(member, REFUNDS))
    type(member.user).objects.filter(pk=member.user.pk).update(is_active=False)
    assert colleague.get(f"shares/{link}/").status_code == 404


def test_deleting_a_restricted_document_shows_readers_nothing_new(
    member, colleague, staff, shop, board
):
    link = share(member, tell(member, "Is the Falcon merger's price 48 million?", REFUNDS))
    assert "Falcon" not in str(read(colleague, link))
    merger = next(
        d for d in expect(staff.get("documents/"))["results"] if "merger" in d["filename"]
    )
    expect(staff.delete(f"documents/{merger['id']}/"))
    assert "Falcon" not in str(read(colleague, link))


def test_deleting_an_answer_shows_readers_nothing_new(member, colleague, shop, board):
    link = share(member, conversation := tell(member, MERGER, REFUNDS))
    assert "Falcon" not in str(read(colleague, link))
    expect(member.delete(address_of_turn(member, conversation, 1)))
    assert "Falcon" not in str(read(colleague, link))


def test_an_imported_answer_from_a_private_file_is_not_shared(member, colleague, make_client):
    member.attach(conversation := member.start(), "pay.txt", "My salary is 61,250 pounds.")
    member.ask(conversation, "What is the salary?")
    assert member.post(f"conversations/{conversation}/shares/").status_code == 409
    again = make_client()
    expect(
        again.post("me/import/", files={"file": ("e.zip", member.get("me/export/").content)}), 201
    )
    [chat] = expect(again.get("conversations/"))["results"]
    assert again.post(f"conversations/{chat['id']}/shares/", json={}).status_code == 409


def test_a_cited_answer_that_repeats_an_expired_memory_stays_out(
    asker, colleague, model, capable, shop
):
    model.reader = noting({"I live in Frome.": {}})
    tell(consent(asker), "I live in Frome.")
    model.script(
        Reply(["In Frome [m1]."]),
        Reply(["To your home in Frome, five days [1]."]),
        Reply(["Ok [1]."]),
    )
    conversation = tell(asker, "Where do I live?")
    asker.user.facts.update(expires_at=timezone.now())
    apply_retention(None)
    assert not asker.user.facts.exists()
    asker.ask(conversation, REFUNDS)
    assert asker.post(f"conversations/{conversation}/shares/", json={}).status_code == 409


def test_an_uncited_paraphrase_of_a_private_file_is_not_shared(
    asker, colleague, model, capable, shop
):
    asker.attach(
        conversation := asker.start(), "letter.txt", "Your employment is terminated for misconduct."
    )
    model.script(Reply(["It says that you got the sack for bad behaviour."]))
    asker.ask(conversation, "What does this mean in plain words?")
    assert asker.post(f"conversations/{conversation}/shares/", json={}).status_code == 409


def test_a_reader_is_told_of_ocr(member, colleague):
    file = member.attach(conversation := member.start(), "image.png", screenshot())["id"]
    assert "OCR" in member.ask(conversation, "Which error did the printer stop with?")["notice"]
    assert "OCR" in colleague.get(f"shares/{share(member, conversation, files=[file])}/").text
