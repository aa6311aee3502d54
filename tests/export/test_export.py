import json
import posixpath
import re
import threading
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from conversations.assistants.models import Step
from conversations.governance.models import Hold, Inquiry, Look, Retention
from conversations.governance.policies import POLICIES
from conversations.governance.wording import current_wording
from conversations.models import Report, SentQuestion, TeamReply, Turn
from conversations.transfer.export.paging import PAGE_ROWS
from conversations.transfer.export.tables import TABLES, TURNS
from knowledge.models import Collection, Document
from ragchat.accounts.fields import EncryptedText
from ragchat.accounts.models import Group
from ragchat.audit.models import AuditEntry
from tests.support.browsing import visitor
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.factors import add_factor
from tests.support.operating import put_in_a_past_test
from tests.support.remembering import ask_anew, consent, imported, tell, unqueued

EVERY_TABLE = [*TABLES, TURNS]
for each in EVERY_TABLE:
    EVERY_TABLE += each.parts
RETURNS = {"returns.txt": "Bicycles may be returned within 30 days of delivery."}


def test_every_model_that_its_policy_exports_is_in_the_export():
    promised = {label for label, each in POLICIES.items() if not each.exported.startswith("never")}
    exported = {table.model._meta.label for table in EVERY_TABLE}
    # The wording is joined to each consent, and the pieces make up the files.
    assert exported | {"governance.Wording", "conversations.AttachmentPiece"} == promised


@pytest.mark.parametrize("table", EVERY_TABLE, ids=lambda table: table.model._meta.label)
def test_all_that_a_person_said_is_exported_and_documented(table):
    said = {field.name for field in table.model._meta.fields if isinstance(field, EncryptedText)}
    assert said <= set(table.lookups.values())
    documented = set(
        re.findall(r"`(\w+)", (Path(__file__).parents[2] / "docs/export.md").read_text())
    )
    assert {table.name, *table.lookups} - {"grounds"} <= documented  # read to judge a summary by


def test_an_export_holds_a_row_of_every_table_and_nothing_of_anyone_else(
    member, asker, make_client, add_documents
):
    add_documents(RETURNS)
    user, admin, other = member.user, make_client("admin").user, consent(make_client())
    tell(other, "I live in Tromsø.")
    tell(consent(member), "I live in Leeds.", "I have moved to York.")
    ask_anew(member, "Where do I live?")
    project = expect(member.post("projects/", json={"name": "Touring"}), 201)["id"]
    chat = member.start(project=project)
    answer = member.ask(chat, "Within how many days can bicycles be returned?")
    expect(member.post(f"conversations/{chat}/turns/{answer['id']}/retry/"), 201)
    question = Turn.objects.get(pk=answer["id"]).parent
    sent = SentQuestion.objects.create(question=question, answer_id=answer["id"])
    Report.objects.create(sent=sent, owner=user, question="How long?")
    TeamReply.objects.create(sent=sent, owner=user, text="A month.")
    Inquiry.objects.create(owner=user, reason="A leak")
    Document.objects.update(owner=user)
    Step.objects.create(answer_id=answer["id"], owner=user, number=1, arguments="{}")
    expect(member.rate(chat, answer["id"], helpful=True, comment="Clear"))
    put_in_a_past_test(user)
    asker.ask(chat, "And is that counted from delivery?")
    member.attach(chat, "receipt.txt", "One touring bicycle.")
    expect(member.post(f"conversations/{chat}/shares/"), 201)
    imported(member, *(f"Note {number} is about gears." for number in range(30)))
    Group.objects.create(name="Mechanics").members.add(user)
    user.identities.create(issuer="https://id.example.org", subject=str(user.pk))
    app, _ = add_factor(user)
    Retention.objects.create(owner=user, conversations=90)
    Look.objects.create(owner=user, admin=admin, reason="An access request")
    Hold.objects.create(owner=user)
    expect(member.delete(f"conversations/{unqueued(user, 'Kept').pk}/"), 202)

    export = export_of(member)

    for table in (*TABLES, TURNS):
        rows = export.rows(table.name)
        assert len(rows) == json.loads(export.files["manifest.json"])["counts"][table.name] > 0
        for part in table.parts:
            assert any(row[part.name] for row in rows), part.name
    answers = [turn for turn in export.rows("turns") if turn["parent"] == str(question.pk)]
    assert [turn["ai_generated"] for turn in answers] == [True, True]
    facts = {fact["status"]: fact for fact in export.rows("facts")}
    assert "Leeds" in facts["superseded"]["sources"][0]["quote"]
    assert facts["superseded"]["held_until"] == facts["current"]["held_from"]
    pages = "".join(text for name, text in export.files.items() if name.endswith(".html"))
    for words in ("30 days", "York", "Touring", "Mechanics", current_wording().text[:12], "Kept"):
        assert words in pages
    assert [(row["admin"], row["reason"]) for row in export.rows("looks")] == [
        (admin.username, "An access request")
    ]
    for secret in ("Tromsø", str(other.user.pk), member.token, user.tokens.get().digest):
        assert secret not in export.text
    assert app.secret not in export.text


def test_an_export_is_logged_and_needs_a_sign_in(member):
    response = member.get("me/export/", headers={"Accept": "application/zip"})
    assert response.headers["Content-Type"] == "application/zip"
    assert response.headers["Content-Disposition"].startswith("attachment")
    assert "no-store" in response.headers["Cache-Control"]
    assert member.http.head("me/export/").status_code == 405
    logged = AuditEntry.objects.get(action="user.exported", subject_id=member.user.pk)
    assert logged.actor_id == member.user.pk
    assert visitor(member.server).get("/api/v1/me/export/").status_code == 401


def test_pages_show_text_as_text_and_link_only_to_each_other(member):
    markup = '<img src="x" onerror="go()"><script>go()</script>'
    conversation = unqueued(member.user, *[markup] * (PAGE_ROWS * 2 + 1))
    conversation.title = f"</title>{markup}"
    conversation.save()
    member.start(title=markup)
    expect(member.post("projects/", json={"name": markup}), 201)

    export = export_of(member)

    shown, flagged = 0, 0
    for name in (name for name in export.files if name.endswith(".html")):
        page = LexborHTMLParser(export.files[name])
        assert not page.css("script, img, link")
        for link in page.css("a"):
            address = posixpath.join(posixpath.dirname(name), link.attributes["href"])
            assert posixpath.normpath(address) in export.files
        if name.startswith("pages/conversations/"):
            shown += sum(markup in turn.text() for turn in page.css("article"))
            flagged += len(page.css("[data-ai-generated] mark"))
    assert (shown, flagged) == (PAGE_ROWS * 2 + 1, PAGE_ROWS)
    assert [turn["number"] for turn in export.rows("turns")] == list(range(1, shown + 1))


def test_a_passage_is_withheld_once_its_document_may_not_be_read(asker, model, add_documents):
    document = add_documents(RETURNS)["returns.txt"]
    ask_anew(asker, "Within how many days can bicycles be returned?")
    assert RETURNS["returns.txt"] in export_of(asker).text
    document.collection = Collection.objects.create(name="Closed", restricted=True)
    document.save()
    export = export_of(asker)
    assert [source["withheld"] for source in export.rows("turns")[1]["sources"]] == [True]
    assert RETURNS["returns.txt"] not in export.text
    assert "returns.txt" not in export.text

    Hold.objects.create(owner=asker.user)
    expect(asker.delete(f"conversations/{export.rows('conversations')[0]['id']}/"), 202)
    export = export_of(asker)
    assert "conversations.Source" in [row["table"] for row in export.rows("held")]
    assert RETURNS["returns.txt"] not in export.text


def test_25_conversations_are_each_exported_once_while_one_is_written_to(member):
    ids = [str(unqueued(member.user, f"Question {n}", "Answer").pk) for n in range(25)]
    has_ended, answers = threading.Event(), []

    def write():
        while not has_ended.is_set():
            answers.append(member.ask(ids[12], "Hello"))

    writer = threading.Thread(target=write)
    writer.start()
    exports = []
    while writer.is_alive() and (len(answers) < 3 or len(exports) < 3):
        exports.append(export_of(member))
    has_ended.set()
    writer.join()
    assert len(answers) >= 3
    for export in exports:
        assert sorted(row["id"] for row in export.rows("conversations")) == sorted(ids)
        turns = export.rows("turns")
        assert len({turn["id"] for turn in turns}) == len(turns)
        assert {turn["conversation"] for turn in turns} == set(ids)
