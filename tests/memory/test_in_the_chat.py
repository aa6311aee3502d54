from conversations.governance.erasure.erasing import erase
from knowledge.models import Collection, Document
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.remembering import ask_anew, consent, facts, imported, settle, tell, texts
from tests.support.traces import has_figure


def test_remember_says_what_really_happened(member):
    request = "Remember that my locker is number 41"
    assert "memory is off" in ask_anew(member, request)["content"]
    assert "once you approve it" in ask_anew(consent(member, "review"), request)["content"]
    assert "I will remember" in ask_anew(consent(member), "Remember that I like tea")["content"]
    assert "already knew" in ask_anew(member, "Remember that I like tea")["content"]
    settle(member)
    assert [fact["status"] for fact in facts(member)] == ["current", "proposed"]
    listed = ask_anew(member, "What do you know about me?")["content"]
    assert ("I like tea" in listed, "locker" in listed) == (True, False)
    assert "1 more fact waiting" in listed


def test_what_is_forgotten_is_not_recalled_or_learned_again(person):
    tell(person, "I live in Leeds", "I like tea")
    assert "nothing was changed" in ask_anew(person, "Forget that I play golf")["content"]
    assert "forgotten:\n\n- “I live in Leeds”" in ask_anew(person, "Forget where I live")["content"]
    consent(consent(person, "off"), "on").post("me/learn/")
    settle(person)
    assert texts(person) == ["I like tea"]
    assert ask_anew(person, "Where do I live?")["declined"]


def test_forget_that_works_before_the_fact_has_been_learned(person):
    tell(person, "I live in Leeds", "Forget that")
    assert not facts(person)
    assert ask_anew(person, "Where do I live?")["declined"]


def test_what_the_assistant_said_is_recalled_with_its_date(person):
    advice = "For the balcony I suggest lavender, since it copes with wind."
    imported(person, "Which plant suits a windy balcony?", ("assistant", advice))
    answer = ask_anew(person, "Which plant did you suggest for my balcony?")
    assert f"On 10 March 2024 I said: “{advice}”" in answer["content"]


def test_an_answer_is_not_recalled_once_its_document_is_closed_or_deleted(person, add_documents):
    document = add_documents({"bonus.txt": "The retention bonus is 900 pounds."})["bonus.txt"]
    tell(person, "How big is the retention bonus?")

    def is_recalled():
        return "900" in person.post("memories/search/", json={"query": "retention bonus"}).text

    assert is_recalled()
    closed = Collection.objects.create(name="Closed", restricted=True)
    Document.objects.filter(pk=document.pk).update(collection=closed)
    assert not is_recalled()
    erase(document, None)
    assert not is_recalled()


def test_an_answer_leaves_the_window_once_its_document_is_closed(asker, model, add_documents):
    add_documents({"bonus.txt": "The retention bonus is 900 pounds."})
    model.script(Reply(["It is 900 pounds [1]."]))
    conversation = asker.start()
    asker.ask(conversation, "How big is the retention bonus?")
    Document.objects.update(collection=Collection.objects.create(name="Closed", restricted=True))
    asker.ask(conversation, "Say that again")
    assert not has_figure(model.requests[-1], 900)


def test_memory_neither_drowns_the_documents_nor_opens_the_gate(person, model_server, model, shop):
    tell(person, "My name is Sam and I live in Leeds", "How long do refunds take?")
    assert ask_anew(person, "How long do refunds take?")["mode"] == "quoted"
    asker = consent(person.on(model_server))
    assert ask_anew(asker, "Do you ship to Peru?")["declined"]
    assert [m["why"] for m in ask_anew(asker, "How long do refunds take?")["memories"]] == [
        ["core"]
    ]
    assert "Leeds" not in str(model.requests[-1])


def test_memory_search_gives_facts_and_turns_with_their_external_ids(person):
    message = {"id": "m1", "role": "user", "content": "I live in Leeds", "created_at": "2024-03-10"}
    body = {"conversations": [{"title": "Old", "messages": [message]}]}
    expect(person.post("conversations/import/", json=body), 201)
    settle(person)
    found = expect(person.post("memories/search/", json={"query": "Where do I live?"}))["results"]
    assert [(each["kind"], each["external_id"]) for each in found] == [
        ("fact", None),
        ("turn", "m1"),
    ]
