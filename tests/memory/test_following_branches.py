from conversations.memory import summaries
from conversations.memory.models import Summary
from conversations.models import Conversation
from tests.memory.test_summaries import numbered, summarise
from tests.support.branching import edit, ids, retry, show
from tests.support.clients import expect
from tests.support.erasing import decrypted_holding, erased, parrot, said
from tests.support.exports import export_of
from tests.support.remembering import ask_anew, consent, facts, settle, tell, texts, unqueued
from tests.support.traces import new_marker


def withdrawn(client):
    listed = expect(client.get("memories/", params={"status": "withdrawn"}))["results"]
    return [fact["text"] for fact in listed]


def recalled(client, query):
    found = expect(client.post("memories/search/", json={"query": query}))["results"]
    return " ".join(each["text"] for each in found)


def test_a_fact_goes_with_its_branch_and_the_one_before_it_holds_again(person):
    tell(person, "I live in Leeds.")
    (leeds,) = texts(person)
    chat = tell(person, "I have moved to York.")
    (york,), old = texts(person, "current"), ids(person, chat)[0]
    edit(person, chat, old, "Hello")
    assert (texts(person), texts(person, "current")) == ([leeds], [leeds])
    assert withdrawn(person) == [york]
    assert "York" not in recalled(person, "Have I moved to York?")
    assert "Leeds" in ask_anew(person, "Where do I live?")["content"]
    show(person, chat, old)
    assert (texts(person, "current"), withdrawn(person)) == ([york], [])
    assert "York" in ask_anew(person, "Where do I live?")["content"]


def test_a_fact_that_is_said_elsewhere_or_again_in_the_edit_stays(person):
    chat = tell(person, "I live in Leeds. I work at Acme. My name is Sam.")
    tell(person, "I work at Acme.")
    before = {fact["text"]: fact["id"] for fact in facts(person)}
    edit(person, chat, ids(person, chat)[0], "I live in Leeds.")
    settle(person)
    (name,) = withdrawn(person)
    assert "Sam" in name and before.pop(name)
    assert {fact["text"]: fact["id"] for fact in facts(person)} == before
    assert [len(fact["sources"]) for fact in facts(person)] == [1, 1]


def test_other_conversations_recall_only_the_branch_that_is_shown(person):
    chat = tell(person, "Hello", "The boathouse key hangs behind the green lantern.")
    first, question = ids(person, chat), "Where does the boathouse key hang?"
    assert "lantern" in ask_anew(person, question)["content"]
    retry(person, chat, first[1])
    assert "lantern" not in ask_anew(person, question)["content"]
    assert "lantern" not in person.ask(chat, question)["content"]
    show(person, chat, first[1])
    assert "lantern" in ask_anew(person, question)["content"]


def test_no_prompt_gets_the_summary_or_the_turns_of_another_branch(asker, model):
    marker = new_marker()
    told = [*numbered(1, 2), f"My badge code is {marker}.", *numbered(4, 40)]
    chat = unqueued(asker.user, *told)
    assert marker in summarise(chat).text
    first = ids(asker, chat.pk)
    edit(asker, chat.pk, first[2], "Hello")
    unqueued(asker.user, *numbered(101, 140), conversation=Conversation.objects.get(pk=chat.pk))
    asker.ask(chat.pk, "Hello")
    settle(asker)
    assert Summary.objects.get(pk=chat.pk).last_turn.number > 42
    asker.ask(chat.pk, "What is my badge code?")
    asker.ask(chat.pk, "Hello")
    settle(asker)
    assert "<summary>" in str(model.requests) and marker not in str(model.requests)

    show(asker, chat.pk, first[2])
    settle(asker)
    assert Summary.objects.get(pk=chat.pk).last_turn.number < 40
    model.reset()
    asker.ask(chat.pk, "What is my badge code?")
    assert marker in str(model.requests) and "number 101" not in str(model.requests)


def test_a_summary_that_ends_before_the_fork_stays(member):
    chat = unqueued(member.user, *numbered(1, 30))
    summary = summarise(chat)
    edit(member, chat.pk, ids(member, chat.pk)[-2], "Hello")
    assert Summary.objects.get(pk=chat.pk).text == summary.text


def test_a_summary_is_not_stored_if_its_branch_was_left_while_it_was_written(member, monkeypatch):
    chat = unqueued(member.user, *numbered(1, 30))

    def write_while_the_person_edits(*arguments):
        edit(member, chat.pk, ids(member, chat.pk)[0], "Hello")
        return "They counted."

    monkeypatch.setattr(summaries, "by_picking", write_while_the_person_edits)
    assert summaries.extend_summary(chat)
    assert not Summary.objects.filter(pk=chat.pk).exists()


def test_forgetting_reaches_a_branch_that_is_not_shown(person):
    chat = tell(person, "I live in York.", "The boathouse key hangs behind the green lantern.")
    first = ids(person, chat)
    edit(person, chat, first[0], "Hello")
    other = person.start()
    assert "I have forgotten" in person.ask(other, "Forget that I live in York")["content"]
    forgetting = person.ask(other, "Forget about the boathouse key")
    show(person, chat, first[0])
    settle(person)
    assert texts(person) == withdrawn(person) == []
    assert "lantern" not in recalled(person, "boathouse key lantern")
    for address in (f"{chat}/turns/{first[1]}", f"{other}/turns/{forgetting['id']}"):
        assert person.post(f"conversations/{address}/retry/").status_code == 409


def test_erasure_reaches_every_branch_and_leaves_one_shown(person):
    marker = new_marker()
    chat = tell(person, f"I work at {marker}.")
    old = ids(person, chat)
    new = edit(person, chat, old[0], "I live in York.")
    settle(person)
    assert erased(person, f"conversations/{chat}/turns/{new['parent']}/")["facts"] == 1
    assert ids(person, chat) == old and marker in texts(person, "current")[0]
    edit(person, chat, old[0], "Hello")
    settle(person)
    assert erased(person, f"conversations/{chat}/")["turns"] == 4
    assert not decrypted_holding(person.user, marker)


def test_words_on_another_branch_do_not_excuse_an_answer_from_redaction(asker, model):
    model.default, marker, chat = parrot, new_marker(), asker.start()
    old = asker.ask(chat, f"My name is {marker}.")
    new = edit(asker, chat, old["parent"], f"Hello, my name is {marker}.")
    assert marker.lower() in asker.ask(chat, "Hello")["content"]
    settle(asker)
    erased(asker, f"conversations/{chat}/turns/{new['parent']}/")
    assert marker.lower() not in str(said(asker, chat)).lower()


def test_an_import_keeps_the_branches_the_one_shown_and_what_was_withdrawn(person, make_client):
    def bring():
        files = {"file": ("export.zip", export_of(person).content)}
        expect(arriver.post("me/import/", files=files), 201)
        settle(arriver)
        assert (texts(arriver), withdrawn(arriver)) == (texts(person), withdrawn(person))
        (here,) = expect(arriver.get("conversations/", params={"pinned": True}))["results"]
        assert said(arriver, here["id"]) == said(person, chat)
        return arriver.turns(here["id"])

    arriver, chat = consent(make_client()), tell(person, "I live in Leeds.")
    expect(person.patch(f"conversations/{chat}/", json={"pinned": True}))
    old = ids(person, chat)[0]
    edit(person, chat, old, "I live in York.")
    settle(person)
    assert [t["off_branch"] for t in export_of(person).rows("turns")] == [True, True, False, False]
    assert len(bring()[0]["versions"]) == 2 and "Leeds" in withdrawn(arriver)[0]

    edit(person, chat, old, "I live in Bath.")
    show(person, chat, old)
    settle(person)
    assert len(bring()[0]["versions"]) == 3 and "Leeds" in texts(arriver, "current")[0]
    assert "Bath" not in recalled(arriver, "I live in Bath")
