import pytest
from django.utils import timezone

from conversations.attachments import attaching
from conversations.governance.erasure.sources import ERASED
from conversations.governance.retention import apply_retention, set_retention
from conversations.models import Attachment, Conversation, Picture
from tests.attachments.test_pictures import photo
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import decrypted_holding, erased, said
from tests.support.remembering import (
    ask_anew,
    consent,
    facts,
    leaks,
    noting,
    sent_for,
    settle,
    tell,
)
from tests.support.traces import files_holding, new_marker, tables_holding

QUOTES = {
    "alder.md": "# Alder Roofing\nWe will retile the roof for 8,400 pounds, guaranteed 10 years.",
    "birch.md": "# Birch and Sons\nOur price for the roof is 7,150 pounds, guaranteed 2 years.",
}
COMPARE, CATCH_UP = "Compare the two quotes", "where did we get to?"
VERDICT = "Birch is cheaper at 7,150 pounds [2], but my pick is the zebrafinch option."


@pytest.fixture
def worker(asker, model, capable, shop):
    model.reader = noting({})
    return consent(asker)


@pytest.fixture
def roof(worker, model):
    """A project in one of whose chats the quotes were compared."""
    project = worker.project(QUOTES, instructions="Give prices with VAT.")
    model.script(Reply([VERDICT]))
    return project, tell(worker, COMPARE, project=project)


def prompt_for(client, model, question, **fields):
    ask_anew(client, question, **fields)
    return str(model.requests[-1]["messages"])


def ask_with_own_file(client, question):
    conversation = client.start(project=(project := client.project()))
    file = client.attach(conversation, "birch.md", QUOTES["birch.md"])["id"]
    client.ask(conversation, question)
    settle(client)
    return project, conversation, file


def files_in(client, address):
    return [each["filename"] for each in expect(client.get(f"{address}/attachments/"))["results"]]


def test_every_chat_has_the_projects_name_instructions_files_and_progress(worker, model, roof):
    model.script(Reply(["We picked one [m2], and Birch asks 7,150 pounds [2]."]))
    answer = ask_anew(worker, CATCH_UP, project=roof[0])
    system, last = (model.requests[-1]["messages"][at]["content"] for at in (0, -1))
    assert '"Roof"' in system and "Give prices with VAT." in system
    assert all(words in last for words in ("8,400", "Our price", COMPARE, "zebrafinch"))
    assert {each["why"][0] for each in answer["memories"]} == {"project"}


def test_another_project_chat_or_person_gets_none_of_it(worker, model, roof, make_client):
    stranger = consent(make_client().on(worker.server))
    for client, fields in (worker, {"project": worker.project(name="Van")}), (stranger, {}):
        for question in (CATCH_UP, "What did you say was cheaper, Birch at 7150?"):
            prompt = prompt_for(client, model, question, **fields)
            assert not any(words in prompt for words in ("7,150", "zebrafinch", "VAT", "Roof"))
        assert COMPARE not in prompt_for(client, model, "Did I compare two quotes?", **fields)
    assert not leaks(worker, model, "What did you say was cheaper, Birch?", "zebrafinch")
    address = f"projects/{roof[0]}/attachments/"
    assert stranger.get(address).status_code == 404
    assert stranger.post(address, files={"file": ("a.txt", "Hello")}).status_code == 404
    file = Attachment.objects.first().pk
    assert stranger.delete(f"{address}{file}/").status_code == 404


@pytest.mark.parametrize("memory", ["paused", "review", "temporary"])
def test_progress_needs_memory_and_the_files_do_not(worker, model, roof, memory):
    if memory != "temporary":
        consent(worker, memory)
    prompt = prompt_for(worker, model, CATCH_UP, project=roof[0], temporary=memory == "temporary")
    assert "Our price" in prompt and COMPARE not in prompt and "zebrafinch" not in prompt


def test_work_goes_on_from_chat_to_chat_until_what_it_took_up_is_withheld(worker, model):
    project, told = worker.project(), "My budget for the roof is 9,000 pounds."
    model.reader = noting({told: {"fact": "Has a roof budget"}})
    model.script(Reply(["Noted."]))
    tell(worker, told, project=project)
    model.script(Reply(["You have nine thousand to spend [m3]."]))
    second = tell(worker, CATCH_UP, project=project)
    assert [m["kind"] for m in worker.turns(second)[1]["memories"] if m["used"]] == ["turn"]
    assert "nine thousand" in prompt_for(worker, model, CATCH_UP, project=project)
    Conversation.objects.get(pk=second).owner.facts.update(approved=False)
    expect(worker.patch(f"projects/{project}/", json={"name": "Roofs"}))  # which renews the cache
    assert facts(worker, "proposed")
    prompt = prompt_for(worker, model, CATCH_UP, project=project)
    assert "nine thousand" not in prompt and "9,000" not in prompt


def test_a_chats_own_file_stays_in_it_until_it_is_moved(worker, model):
    model.script(Reply(["It is 7,150 pounds [1], zebrafinch."]))
    project, conversation, file = ask_with_own_file(worker, "What does Birch ask?")
    prompt = prompt_for(worker, model, CATCH_UP, project=project)
    assert "7,150" not in prompt and "What does Birch ask?" in prompt
    move = f"conversations/{conversation}/attachments/{file}/move/"
    assert expect(worker.post(move))["id"] == file and worker.post(move).status_code == 404
    assert files_in(worker, f"projects/{project}") == ["birch.md"]
    assert not files_in(worker, f"conversations/{conversation}")
    prompt = prompt_for(worker, model, CATCH_UP, project=project)
    assert "Our price" in prompt and "zebrafinch" in prompt
    assert "attachments" not in erased(worker, f"conversations/{conversation}/")
    assert "Our price" in prompt_for(worker, model, "What does Birch ask?", project=project)


def test_a_file_cannot_move_without_a_project_or_into_a_full_one(member, monkeypatch):
    monkeypatch.setattr(attaching, "MAX_PROJECT_FILES", 2)
    conversation, project = member.start(), member.project(QUOTES)
    file = member.attach(conversation, "note.txt", "Scaffolding is extra.")["id"]
    move = f"conversations/{conversation}/attachments/{file}/move/"
    assert "in no project" in expect(member.post(move), 409)["detail"]
    expect(member.patch(f"conversations/{conversation}/", json={"project": project}))
    assert "up to 2 files" in expect(member.post(move), 409)["detail"]
    assert files_in(member, f"conversations/{conversation}") == ["note.txt"]


def test_without_a_model_the_files_are_quoted_and_so_is_the_progress(member, shop):
    project = consent(member).project(QUOTES)
    assert "no other chats" in ask_anew(member, "Where did we get to?", project=project)["content"]
    tell(member, "What is Birch's price for the roof?", project=project)
    for question in (CATCH_UP, "remind me where we left things"):
        answer = ask_anew(member, question, project=project)
        assert answer["mode"] == "recalled" and "7,150" in answer["content"]
    assert ask_anew(member, "Do you ship to Peru?", project=project)["declined"]


def test_a_small_model_gets_the_progress_only_when_it_is_asked_for(asker, model, shop):
    project = consent(asker).project(QUOTES)
    model.script(Reply(["It is 7,150 pounds [1], zebrafinch."]))
    tell(asker, "What is Birch's price for the roof?", project=project)
    assert "zebrafinch" not in prompt_for(
        asker, model, "How long do refunds take?", project=project
    )
    assert "zebrafinch" in prompt_for(asker, model, CATCH_UP, project=project)


@pytest.mark.both_profiles
def test_a_project_is_encrypted_and_takes_its_files_and_what_rests_on_them(asker, model):
    marker = new_marker()
    project = asker.project({f"{marker}.md": f"The code is {marker}."}, instructions=marker)
    model.default = Reply([f"It is {marker} [1]."])
    stays, goes = (tell(asker, "What is the code?", project=project) for _ in range(2))
    assert not tables_holding(marker) and not files_holding(marker)
    assert expect(asker.get(f"projects/{project}/"))["instructions"] == marker
    expect(asker.patch(f"conversations/{stays}/", json={"project": None}))
    receipt = erased(asker, f"projects/{project}/")
    assert receipt.items() >= {"attachments": 1, "conversations": 1, "answers": 1}.items()
    assert said(asker, stays) == ["What is the code?", ERASED]
    assert not decrypted_holding(asker.user, marker)
    assert asker.get(f"conversations/{goes}/").status_code == 404


def test_removing_a_file_erases_what_rests_on_it_in_every_chat(worker, model, roof):
    model.script(Reply(["Birch was cheaper, at 7,150 pounds [m2]."]))
    second = tell(worker, CATCH_UP, project=roof[0])
    for file in Attachment.objects.all():
        erased(worker, f"projects/{roof[0]}/attachments/{file.pk}/")
    assert said(worker, roof[1])[1] == said(worker, second)[1] == ERASED
    assert "7,150" not in sent_for(worker, model, CATCH_UP)


def test_a_purged_chat_is_not_recalled_through_the_one_that_took_it_up(
    worker, model, make_user, pass_time
):
    set_retention(None, make_user("admin"), conversations=30)
    project = worker.project()
    model.script(Reply(["Noted."]))
    first = tell(worker, "We chose the zebrafinch roofers for the barn.", project=project)
    pass_time(days=20)
    model.script(Reply(["We chose the zebrafinch roofers for the barn [m2]."]))
    second = tell(worker, CATCH_UP, project=project)
    assert any(m["used"] for m in worker.turns(second)[1]["memories"])
    pass_time(days=15)
    apply_retention(None)
    assert not Conversation.objects.filter(pk=first).exists()
    assert "zebrafinch" not in prompt_for(
        worker, model, "Which roofers did we choose for the barn?"
    )


def test_a_later_screenshot_does_not_hide_earlier_progress(worker, model):
    project = worker.project(QUOTES)
    model.script(Reply(["My pick is the zebrafinch option [1]."]))
    conversation = tell(worker, COMPARE, project=project)
    worker.attach(conversation, "a.jpg", photo())
    assert "zebrafinch" in prompt_for(worker, model, CATCH_UP, project=project)


def test_another_projects_chats_are_not_counted_as_recallable(member, shop):
    consent(member)
    tell(
        member,
        "The Alder roofers quoted far too much, said zebrafinch, so we wait.",
        project=member.project(),
    )
    other = member.project(name="Van")
    assert (
        "other conversation"
        not in ask_anew(member, "What do you know about me?", project=other)["content"]
    )


def test_removing_a_projects_photo_spares_answers_about_its_quotes(asker, model, capable, shop):
    project = asker.project(QUOTES | {"van.jpg": photo()})
    model.default = Reply(["Birch asks 7,150 pounds."])
    conversation = tell(
        asker, "What is Birch's price for the roof?", "How long do refunds take?", project=project
    )
    expect(asker.delete(f"projects/{project}/attachments/{Picture.objects.get().pk}/"))
    assert not any("erased" in each for each in said(asker, conversation)), said(
        asker, conversation
    )


def test_an_answer_that_repeats_its_own_chat_is_recalled_and_can_be_shared(worker, model):
    project, budget = worker.project(QUOTES), "My budget for the roof is 9,000 pounds."
    model.reader = noting({budget: {"fact": "Has a roof budget of 9,000 pounds"}})
    model.script(Reply(["Noted."]), Reply(["Both [1] [2] fit your 9,000 [m1], zebrafinch."]))
    worker.ask(conversation := tell(worker, budget, project=project), COMPARE)
    settle(worker)
    assert "zebrafinch" in prompt_for(worker, model, CATCH_UP, project=project)
    files = {"files": [str(each.pk) for each in Attachment.objects.all()]}
    link = expect(worker.post(f"conversations/{conversation}/shares/", json=files), 201)
    assert len(link["turns"]) == 4


def test_deleting_a_chats_own_file_does_not_open_its_answers_to_the_project(worker, model):
    model.script(Reply(["I would go with the zebrafinch people."]))
    project, conversation, file = ask_with_own_file(worker, "Whom should I choose?")
    erased(worker, f"conversations/{conversation}/attachments/{file}/")
    assert "zebrafinch" in said(worker, conversation)[1]
    assert "zebrafinch" not in prompt_for(worker, model, CATCH_UP, project=project)


def test_an_expired_fact_does_not_leave_by_an_answer_that_also_took_up_work(worker, model):
    project, away = worker.project(), "I am staying with Aunt Zebedee"
    model.reader = noting({away: {}})
    tell(worker, away)
    tell(worker, "We chose slate for the barn roof.", project=project)
    model.script(Reply(["You are with Aunt Zebedee [m1]. We chose slate for the barn roof [m2]."]))
    chat = tell(worker, CATCH_UP, project=project)
    assert {m["kind"] for m in worker.turns(chat)[1]["memories"] if m["used"]} == {"fact", "turn"}
    worker.user.facts.update(expires_at=timezone.now())
    apply_retention(None)
    model.script(Reply(["Have the slates sent to Aunt Zebedee."]))
    worker.ask(chat, "Where should they be delivered?")
    settle(worker)
    assert "Zebedee" not in prompt_for(worker, model, CATCH_UP, project=project)
