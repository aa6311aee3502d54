import io
import json
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from conversations.memory.models import UsedMemory
from conversations.models import Conversation, Turn
from conversations.transfer.imports import archive
from ragchat.base.errors import Refusal, TooLarge
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.remembering import ask_anew, consent, facts, settle, tell, texts, unqueued

NOTHING = {"projects": 0, "conversations": 0, "turns": 0, "facts": 0}


def bring(client, content):
    return client.post("me/import/", files={"file": ("export.zip", content)})


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zip:
        for name, text in files.items():
            zip.writestr(name, text)
    return packed.getvalue()


def shape_of(export):
    """All that an import keeps of the conversations, with turns named by their numbers."""
    turns, projects = export.rows("turns"), {p["id"]: p["name"] for p in export.rows("projects")}
    numbers = {turn["id"]: turn["number"] for turn in turns}
    kept = ("number", "parent_number", "role", "content", "mode", "created_at")
    return {
        each["title"]: (
            projects.get(each["project"]),
            numbers[each["head"]],
            numbers.get(each["titled_from"]),
            each["updated_at"],
            [[turn[name] for name in kept] for turn in turns if turn["conversation"] == each["id"]],
        )
        for each in export.rows("conversations")
    }


@pytest.fixture
def leaver(member):
    project = expect(member.post("projects/", json={"name": "Touring"}), 201)["id"]
    chat = tell(consent(member), "I live in Leeds.", "I have moved to York.", project=project)
    last = member.turns(chat)[-1]["id"]
    expect(member.post(f"conversations/{chat}/turns/{last}/retry/"), 201)
    assert "York" in ask_anew(member, "Where do I live?")["content"]
    expect(member.post("memories/", json={"text": "I prefer short answers"}), 201)
    settle(member)
    return member


def test_branches_projects_and_facts_arrive_and_a_second_import_adds_nothing(leaver, make_client):
    export, arriver = export_of(leaver), consent(make_client())
    everything = {"projects": 1, "conversations": 2, "turns": 7, "facts": 3}

    first = expect(bring(arriver, export.content), 201)
    settle(arriver)

    assert (first["added"], first["already_here"], first["skipped"]) == (
        everything,
        NOTHING,
        NOTHING,
    )
    for client in (arriver, leaver):
        again = expect(bring(client, export.content), 200)
        assert (again["added"], again["already_here"]) == (NOTHING, everything)
        settle(client)
    assert shape_of(export_of(arriver)) == shape_of(export) == shape_of(export_of(leaver))
    for status in ("current", "superseded", None):
        assert texts(arriver, status) == texts(leaver, status) != []
    links = [UsedMemory.objects.filter(answer__owner=c.user).count() for c in (arriver, leaver)]
    assert links[0] == links[1] > 0
    assert "York" in ask_anew(arriver, "Where do I live?")["content"]

    (origin,) = next(fact for fact in facts(arriver) if "York" in fact["text"])["origins"]
    expect(arriver.delete(f"conversations/{origin['conversation']}/"))
    assert "York" not in export_of(arriver).text
    assert "York" in export_of(leaver).text


def test_facts_follow_the_consent_of_the_importer(leaver, make_client):
    content, arriver = export_of(leaver).content, make_client()
    for choice in ("off", "paused"):
        reply = bring(consent(arriver, choice), content).json()
        settle(arriver)
        assert (reply["skipped"], reply["memory"]) == (NOTHING | {"facts": 3}, choice)
        assert not arriver.user.facts.exists()
        assert not Turn.objects.filter(owner=arriver.user, learning__isnull=False).exists()
    reply = expect(bring(consent(arriver, "review"), content), 201)
    assert reply["added"] == NOTHING | {"facts": 3}
    assert [fact["status"] for fact in facts(arriver)] == ["proposed", "proposed", "superseded"]
    assert not arriver.user.facts.filter(approved=True).exists()


def test_what_was_forgotten_on_either_side_stays_forgotten(member, make_client):
    def forget(client, word):
        (fact,) = [fact for fact in facts(client) if word in fact["text"]]
        expect(client.delete(f"memories/{fact['id']}/"))

    tell(consent(member), "I live in Leeds.", "My name is Sam.")
    forget(member, "Leeds")
    content, arriver = export_of(member).content, consent(make_client())
    expect(bring(arriver, content), 201)
    settle(arriver)
    assert texts(arriver) == texts(member)
    spans = [[turn["forgotten"] for turn in export_of(c).rows("turns")] for c in (arriver, member)]
    assert spans[0] == spans[1] and any(spans[0])
    forget(arriver, "Sam")
    assert expect(bring(arriver, content), 200)["deleted"]["facts"] == 1
    settle(arriver)
    assert texts(arriver) == []


def test_a_later_export_adds_only_what_is_new_and_keeps_what_was_said_here(member, make_client):
    arriver, there = make_client(), unqueued(member.user, *(f"Note {n}" for n in range(260)))
    expect(bring(arriver, export_of(member).content), 201)
    unqueued(member.user, "Later", "Noted", conversation=there)
    assert expect(bring(arriver, export_of(member).content), 201)["added"]["turns"] == 2
    here = Conversation.objects.get(owner=arriver.user)
    assert (here.head.content, here.head.parent.parent.content) == ("Noted", "Note 259")

    answer = arriver.ask(here.pk, "Hello")
    unqueued(member.user, "Later still", conversation=there)
    assert expect(bring(arriver, export_of(member).content), 201)["added"]["turns"] == 1
    here.refresh_from_db()
    assert str(here.head_id) == answer["id"]
    assert here.turns.get(number=265).parent.content == "Noted"


def test_a_damaged_or_foreign_zip_is_refused_with_its_cause_and_adds_nothing(member, make_client):
    unqueued(member.user, "A question", "An answer")
    export, arriver = export_of(member), make_client()
    files, turns = export.files, export.files["data/turns.json"]
    opening, first, second, closing = turns.splitlines()
    manifest = json.loads(files["manifest.json"])
    flipped = bytearray(export.content)
    flipped[flipped.index(b"data/turns.json") + 80] ^= 0xFF

    def with_turns(text):
        return zipped(files | {"data/turns.json": text})

    for content, cause in [
        (b"plain text", "not a zip"),
        (export.content[:-100], "cut short"),
        (zipped({"chats.json": "[]"}), "not a ragchat export"),
        (zipped({"manifest.json": '{"name": "An extension"}'}), "not a ragchat export"),
        (zipped(files | {"manifest.json": json.dumps(manifest | {"version": 2})}), "version 2"),
        (zipped({n: t for n, t in files.items() if "facts" not in n}), "facts.json is missing"),
        (bytes(flipped), "damaged: data/turns.json"),
        (with_turns(turns.replace('"assistant"', '"robot"')), "line 3, role"),
        (with_turns("\n".join([opening, first, closing])), "as many rows"),
        (with_turns("\n".join([opening, second, second, closing])), "twice"),
    ]:
        assert cause in expect(bring(arriver, content), 400)["detail"]
    assert "named file" in expect(arriver.post("me/import/", files={"zip": b"x"}), 400)["detail"]
    assert not arriver.user.conversations.exists()


def test_limits_are_named(member, monkeypatch):
    unqueued(member.user, "A question", "An answer")
    content = export_of(member).content
    monkeypatch.setitem(archive.MAX_ROWS, "turns", 1)
    with pytest.raises(TooLarge, match="over 1 turns"):
        archive.Archive(io.BytesIO(content))
    monkeypatch.setattr(archive, "MAX_MEGABYTES", 0)
    with pytest.raises(TooLarge, match="over 0 MB"):
        archive.Archive(io.BytesIO(content))


def test_a_changed_byte_is_refused_or_changes_no_turn(member):
    unqueued(member.user, "A question", "An answer")
    files = export_of(member).files
    content = zipped({name: text for name, text in files.items() if name.endswith(".json")})

    @settings(max_examples=300, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, len(content) - 1), st.integers(1, 255))
    def check(place, change):
        damaged = bytearray(content)
        damaged[place] ^= change
        try:
            read = archive.Archive(io.BytesIO(damaged))
        except Refusal:
            return
        assert [row.content for row in read.rows(archive.TurnRecord)] == ["A question", "An answer"]

    check()


def test_an_answer_from_general_knowledge_keeps_its_label(member, make_client):
    conversation = unqueued(member.user, "Where is Lima?", "In Peru.")
    conversation.turns.filter(role="assistant").update(general_knowledge=True)
    arriver = make_client()
    expect(bring(arriver, export_of(member).content), 201)
    turns = arriver.user.turns.order_by("number")
    assert [turn.general_knowledge for turn in turns] == [False, True]
