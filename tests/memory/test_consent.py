import pytest

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllMemory
from conversations.memory.models import Learning, RecallEntry
from tests.support.branching import retry
from tests.support.clients import expect
from tests.support.remembering import ask_anew, consent, facts, imported, settle, tell, texts

HOME, ASKED = "I live in Leeds", "Where do I live?"
STORY, ABOUT_IT = "The launch party was moved to the boathouse.", "Where is the launch party?"


def knows(client, question=ASKED, words="Leeds", **fields):
    return words in ask_anew(client, question, **fields)["content"]


def test_memory_is_off_until_chosen_and_earlier_talk_is_learned_only_on_request(member):
    tell(member, HOME)
    state = expect(member.get("me/consent/"))
    assert state.pop("wording")["text"]
    assert state == {"memory": "off", "chosen": False, "earlier_conversations": 1, "recipients": []}
    settle(consent(member))
    assert not facts(member)
    assert expect(member.post("me/learn/"), 202) == {"conversations": 1}
    settle(member)
    assert knows(member)


def test_in_review_nothing_is_used_elsewhere_until_it_is_approved(member):
    tell(consent(member, "review"), HOME, STORY)
    assert not knows(member)
    assert not knows(member, ABOUT_IT, "boathouse")
    (fact,) = facts(member, "proposed")
    expect(member.patch(f"memories/{fact['id']}/", json={"approved": True}))
    assert knows(member)


def test_pausing_keeps_memory_unused_and_off_erases_it(person):
    tell(person, HOME)
    quoting = person.start()
    person.ask(quoting, ASKED)
    tell(consent(person, "paused"), "I work at Acme")
    assert not knows(person)
    assert expect(person.post("memories/search/", json={"query": ASKED}))["results"] == []
    assert texts(consent(person)) == [HOME]

    consent(person, "off")
    assert not facts(person)
    assert not RecallEntry.objects.filter(owner=person.user).exists()
    assert "Leeds" not in str(person.turns(quoting))
    assert not knows(consent(person))


def test_a_temporary_conversation_neither_reads_nor_writes_memory(person):
    tell(person, HOME)
    assert not knows(person, temporary=True)
    tell(person, "I work at Acme", "Remember that I like tea", temporary=True)
    assert texts(person) == [HOME]
    assert expect(person.get("me/consent/"))["earlier_conversations"] == 0


def test_a_project_can_keep_its_memory_to_itself(person):
    project = expect(person.post("projects/", json={"name": "Move", "own_memory": True}), 201)["id"]
    tell(person, HOME)
    assert not knows(person, project=project)
    tell(person, "I live in York", STORY, project=project)
    assert knows(person, words="York", project=project)
    assert knows(person, ABOUT_IT, "boathouse", project=project)
    assert knows(person)
    assert not knows(person, ABOUT_IT, "boathouse")

    expect(person.patch(f"projects/{project}/", json={"own_memory": False}))
    assert knows(person, words="York")
    assert expect(person.delete(f"projects/{project}/"))["erased"]["projects"] == 1
    assert texts(person, "current") == [HOME]


def test_another_persons_project_cannot_be_used(person, make_client):
    project = expect(make_client().post("projects/", json={"name": "Theirs"}), 201)["id"]
    assert person.post("conversations/", json={"project": project}).status_code == 404
    assert person.delete(f"projects/{project}/").status_code == 404


def test_people_search_their_own_conversations_without_consent(member, make_client):
    conversation = imported(member, "Where is the café?", ("assistant", "By the boathouse."))
    found = expect(member.get("conversations/search/", params={"q": "CAFE"}))["results"]
    assert [(each["conversation"], each["snippet"]) for each in found] == [
        (conversation, "Where is the café?")
    ]
    assert not expect(make_client().get("conversations/search/", params={"q": "cafe"}))["results"]


def test_a_found_answer_is_shown_without_its_citation_marks(member, shop):
    member.ask(member.start(), "How long do refunds take?")
    found = expect(member.get("conversations/search/", params={"q": "business"}))["results"]
    assert [each["snippet"] for each in found] == ["refunds.txt Refunds take 5 to 7 business days."]


@pytest.mark.parametrize("then", ["off", "paused", "review", "on"])
def test_trying_again_learns_nothing_under_a_later_choice(member, then):
    chat = tell(consent(member, then), STORY)
    retry(consent(member), chat, member.turns(chat)[1]["id"])
    settle(member)
    assert ("boathouse" in str(ask_anew(member, ABOUT_IT))) == (then == "on")
    learned = Learning.objects.filter(turn__conversation=chat, turn__number=3)
    assert learned.exists() == (then == "on")


def test_trying_again_does_not_bring_back_a_memory_that_was_erased(person):
    chat = tell(person, HOME)
    erase(AllMemory(person.user), person.user)
    retry(person, chat, person.turns(chat)[1]["id"])
    settle(person)
    assert not facts(person)
