"""What an erasure leaves holds none of the erased words, and is otherwise as it was."""

import pytest

from conversations.answering.exchange import Draft
from conversations.answering.links import EvidenceGone, store_evidence
from conversations.answering.questions import store_question
from conversations.answering.store import store_answer
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.redaction import REDACTED
from conversations.governance.erasure.repeats import Erased
from conversations.governance.erasure.targets import Memories
from conversations.history.conversations import start_conversation
from conversations.memory.facts.changes import correct_fact
from conversations.memory.models import UsedMemory
from conversations.memory.recall.indexing import encoded, write_entries
from conversations.memory.recall.search import TURN, Memory
from conversations.models import Trace, Turn, without_forgotten
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, decrypted_holding, erased, parrot, said
from tests.support.remembering import consent, facts, settle, tell, texts, unqueued
from tests.support.traces import new_marker

pytestmark = pytest.mark.both_profiles

QUESTION = "How long do refunds take?"


def test_a_models_refusal_that_names_it_is_redacted(asker, model, shop):
    marker, conversation = new_marker(), asker.start()
    asker.ask(conversation, f"My order is {marker}.")
    model.default = Reply([f"I could not find {marker} in the documents."])
    assert asker.ask(conversation, QUESTION)["declined"]
    erased(asker, address_of_turn(asker, conversation, 0))
    assert not decrypted_holding(asker.user, marker)


def test_what_the_model_says_to_every_question_stays(asker, model, shop):
    stock = "This is Robbie from the help desk. Ring 0800 for more."
    model.default = Reply([stock])
    conversation = tell(asker, "I am allergic to peanuts.", "Thanks", QUESTION, "Thanks")
    erased(asker, address_of_turn(asker, conversation, 0))
    erased(asker, address_of_turn(asker, conversation, 3))
    assert said(asker, conversation) == ["Thanks", stock, QUESTION, "Thanks", stock]


def test_a_name_that_an_erased_answer_coined_goes_but_not_one_from_a_document(member):
    conversation = unqueued(member.user, "Name it.", "Try Zebrino.", "Go on.", "So, Zebrino it is.")
    erased(member, address_of_turn(member, conversation.pk, 0))
    assert said(member, conversation.pk) == ["Go on.", REDACTED]
    assert not Erased.coined("Write to Acme.", "Acme pays refunds.").is_repeated_in("Ask Acme.")


def test_the_products_own_replies_are_never_redacted(member, shop):
    conversation = tell(member, "Which chat model do refunds use?", QUESTION, "Say it more simply")
    stock = said(member, conversation)[-1]
    assert "chat model" in stock
    erased(member, address_of_turn(member, conversation, 0))
    assert said(member, conversation)[-1] == stock


def test_a_fact_with_another_source_loses_what_only_the_erased_one_said(asker, model):
    marker, model.default = new_marker(), parrot
    first = tell(consent(asker), f"I live in Leeds with my friend {marker.title()}.")
    tell(asker, "I live in Leeds.")
    asked = tell(asker, "Where do I live?")
    assert marker in said(asker, asked)[1] and len(facts(asker)) == 1
    assert erased(asker, f"conversations/{first}/")["reworded_facts"] == 1
    settle(asker)
    assert texts(asker) == ["I live in Leeds"]
    assert not decrypted_holding(asker.user, marker)
    assert asker.user.facts.get().vector


def test_a_fact_typed_again_by_hand_keeps_none_of_its_turns_words(member):
    marker = new_marker()
    first = tell(consent(member), f"I live in Leeds with my friend {marker.title()}.")
    expect(member.post("memories/", json={"text": "I live in Leeds"}), 201)
    erased(member, f"conversations/{first}/")
    assert texts(member) == ["I live in Leeds"] and not decrypted_holding(member.user, marker)


def test_corrections_keep_no_word_of_the_fact_that_they_corrected(member):
    marker = new_marker()
    first = tell(consent(member), f"I like {marker.title()}.")
    second = correct_fact(member.user, member.user.facts.get().pk, "I like tea")
    correct_fact(member.user, second.pk, "I like green tea")
    erased(member, f"conversations/{first}/")
    assert texts(member, "current") == ["I like green tea"]
    assert not decrypted_holding(member.user, marker)


def test_forgetting_part_of_a_turn_does_not_lose_track_of_the_rest(member):
    marker = new_marker()
    first = tell(consent(member), f"I live in Leeds. The lift is called {marker}.")
    other = unqueued(member.user, "Which lift?", f"It is {marker}.")
    turn = Turn.objects.get(conversation=first, number=1)
    UsedMemory.objects.create(answer=other.head, turn=turn, why="words")
    erased(member, f"memories/{facts(member)[0]['id']}/")
    answer = member.turns(other.pk)[1]
    assert marker in answer["content"] and not answer["memories"]
    erased(member, f"conversations/{first}/")
    assert not decrypted_holding(member.user, marker)


def test_a_forgotten_answer_stays_forgotten_when_redaction_lengthens_it(make_user):
    user = make_user()
    conversation = unqueued(user, "Ask Bob.", "Yes.", "And?", "Bob! I hid the key.")
    erase(Memories(user, (), (conversation.head_id,)), user)
    erase(conversation.turns.get(number=1), user)
    answer = Turn.objects.get(pk=conversation.head_id)
    assert REDACTED in answer.content and not without_forgotten(answer.content, answer.forgotten)


def test_an_answer_that_was_redacted_since_it_was_recalled_is_not_used(member):
    user = consent(member).user
    conversation = unqueued(user, "Ask Bob.", "Yes.", "And?", "Good. Bob knows.")
    stale = conversation.head
    erase(conversation.turns.get(number=1), user)
    fresh = Turn.objects.get(pk=stale.pk)
    write_entries(user.pk, encoded([fresh]), shared=True)
    exchange = store_question(user, start_conversation(user).pk, "Who knows?")

    def use(turn):
        memory = Memory(TURN, turn.pk, turn.content, turn.created_at, ("words",), role=turn.role)
        store_evidence(exchange.answer, Draft(memories=[memory]))

    use(fresh)
    with pytest.raises(EvidenceGone):
        use(stale)
    store_answer(exchange, Draft(), "failed")


def test_an_answer_stopped_before_its_evidence_keeps_no_borrowed_query(make_user):
    user = make_user()
    conversation = unqueued(user, "Ask Bob.", "Yes.")
    exchange = store_question(user, conversation.pk, "And?")
    store_answer(exchange, Draft(query="And Bob?", query_turns=[conversation.head_id]), "stopped")
    assert Trace.objects.get(answer=exchange.answer).query == ""


def test_a_projects_own_answers_are_not_listed_as_redacted(member):
    project = expect(consent(member).post("projects/", json={"name": "Work"}), 201)["id"]
    body = {"text": "I live in Leeds", "project": project}
    expect(member.post("memories/", json=body), 201)
    assert "Leeds" in said(member, tell(member, "Where do I live?", project=project))[1]
    assert "redacted_answers" not in erased(member, f"projects/{project}/")
