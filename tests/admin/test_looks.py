import re
from collections import defaultdict
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.doors.admin.person import TURNS_A_PAGE
from conversations.governance.access_reasons import start_look
from conversations.memory.models import Summary
from conversations.models import Basis, Rating
from ragchat.audit.models import AuditEntry
from tests.support.clients import expect
from tests.support.remembering import unqueued
from tests.support.traces import new_marker, tables_holding

MEMORY = "/admin/memory/fact/"


def readings(subject):
    entries = AuditEntry.objects.filter(action="content.read", subject_id=subject.user.pk)
    return [(entry.actor_id, entry.details["what"]) for entry in entries.order_by("number")]


def give_reason(office, subject, reason, then="", what="content", **more):
    fields = {"person": subject.user.pk, "reason": reason, "then": then, "what": what}
    return office.post("/admin/reason/", fields | more)


def answer_form(office, asking):
    """Sends the form that a page showed, as it stands, with a reason."""
    fields = defaultdict(list)
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', asking.text):
        fields[name].append(value)
    return office.post("/admin/reason/", fields | {"reason": "A complaint"}, follow=True)


@pytest.fixture
def secrets(subject):
    """A word in each of the things that a look can open. The first rating's is `subject.marker`."""
    client = subject.client
    later, fact, elsewhere, comment = (new_marker() for _ in range(4))
    answer = client.ask(subject.conversation, f"Who is {later}?")
    expect(client.rate(subject.conversation, answer["id"], helpful=True, comment=comment))
    client.ask(client.start(), f"Who is {elsewhere}?")
    expect(client.post("memories/", json={"text": f"I keep a bee called {fact}"}), 201)
    return {
        "first": subject.marker,
        "later": later,
        "fact": fact,
        "other": elsewhere,
        "comment": comment,
    }


def readable(office, subject, secrets):
    chats = [f"{subject.page}conversations/{each.pk}/" for each in subject.user.conversations.all()]
    comments = [f"/admin/dashboard/comments/{each.pk}/" for each in Rating.objects.all()]
    shown = "".join(office.get(each).text for each in (subject.page, MEMORY, *chats, *comments))
    found = {name for name, word in secrets.items() if word in shown}
    return found | {"export"} if office.post(f"{subject.page}export/").streaming else found


def test_a_reason_for_a_comment_opens_that_exchange_alone(office, browse, subject, secrets):
    assert not readable(office, subject, secrets)
    opened = answer_form(office, office.get(f"/admin/dashboard/comments/{subject.rating}/")).text
    assert opened.count(subject.marker) == 3  # the comment, the question and the answer
    assert readable(office, subject, secrets) == {"first"}
    assert "One comment, with its question" in browse(subject.user).get("/privacy/").text


def test_each_reason_opens_only_what_was_asked(browse, make_user, subject, secrets):
    def after(asking):
        office = browse(make_user("admin"))
        answer_form(office, asking(office))
        return readable(office, subject, secrets)

    chat = f"{subject.page}conversations/{subject.conversation}/"
    assert after(lambda office: office.get(chat)) == {"first", "later"}
    chosen = {"action": "show", "index": 0, "_selected_action": [subject.fact]}
    assert after(lambda office: office.post(MEMORY, chosen)) == {"first"}
    assert after(lambda office: office.post(f"{subject.page}export/")) == {"export"}
    for what, opened in {
        "memory": {"first", "fact"},
        "conversations": {"first", "later", "other"},
        "content": {"first", "later", "other", "fact"},
    }.items():
        give_reason(office := browse(make_user("admin")), subject, "A complaint", what=what)
        assert readable(office, subject, secrets) == opened


def test_a_reason_cannot_be_shown_to_one_person_and_open_anothers(office, make_subject):
    subject, other = make_subject(), make_subject()
    assert give_reason(office, subject, "Why", what="rating", id=other.rating).status_code == 404
    for unclear in ({"what": "all"}, {"what": "rating", "id": "7"}):
        assert give_reason(office, subject, "Why", **unclear).status_code == 400
    assert not subject.user.looks.exists()


def test_every_reading_is_logged_and_the_reason_is_not(office, admin, subject):
    pages = [subject.page, f"{subject.page}conversations/{subject.conversation}/", MEMORY]
    assert not any(subject.marker in office.get(page).text for page in pages)
    assert readings(subject) == []

    reason = new_marker()
    assert give_reason(office, subject, reason, subject.page).url == subject.page
    assert all(subject.marker in office.get(page).text for page in pages)
    assert readings(subject) == [(admin.pk, what) for what in ("content", "conversation", "facts")]
    assert [(look.admin, look.reason) for look in subject.user.looks.all()] == [(admin, reason)]
    assert tables_holding(reason) == tables_holding(subject.marker) == set()


def test_an_answer_that_outlived_its_document_is_withheld_from_an_admin_too(office, subject):
    owner, words = subject.user, "The price was 48 million."
    answer = owner.turns.get(pk=subject.turns[1])
    answer.content = words
    answer.save()
    summary = Summary.objects.create(
        conversation_id=subject.conversation, owner=owner, last_turn=answer, text=words
    )
    page = f"{subject.page}conversations/{subject.conversation}/"
    give_reason(office, subject, "A complaint")
    assert office.get(page).text.count(words) == 2

    Basis.objects.create(answer=answer, owner=owner)  # as the upgrade marks them
    summary.grounds = [[None, None, 0]]
    summary.save()
    shown = office.get(page).text
    assert words not in shown and "withheld" in shown


def test_a_comment_does_not_open_an_answer_that_outlived_its_document(office, subject):
    answer, words = Rating.objects.get(pk=subject.rating).answer, "The price was 48 million."
    answer.content = words
    answer.save()
    page = f"/admin/dashboard/comments/{subject.rating}/"
    assert words in answer_form(office, office.get(page)).text

    Basis.objects.create(answer=answer, owner=subject.user)  # as the upgrade marks them
    shown = office.get(page).text
    assert words not in shown and "withheld" in shown


def test_the_person_is_shown_who_looked_and_why(office, admin, browse, subject):
    give_reason(office, subject, "Request <b>41</b>")
    page = browse(subject.user).get("/privacy/").text
    assert admin.username in page and "Request &lt;b&gt;41&lt;/b&gt;" in page


def test_a_reason_is_for_one_admin_one_person_and_half_an_hour(
    office, admin, browse, make_user, make_subject
):
    subject, other = make_subject(), make_subject()
    start_look(subject.user, admin, "A complaint", "content")
    listed = office.get(MEMORY).text
    assert subject.marker in listed and other.marker not in listed and other.fact in listed
    assert subject.marker not in browse(make_user("admin")).get(subject.page).text
    crossed = office.get(f"{subject.page}conversations/{other.conversation}/")
    assert crossed.status_code == 404

    for minutes, is_open in ((29, True), (31, False)):
        subject.user.looks.update(at=timezone.now() - timedelta(minutes=minutes))
        assert (subject.marker in office.get(subject.page).text) == is_open


@pytest.mark.parametrize("reason", ["", " \n", "\x07", "\x00", "x" * 501])
def test_a_reason_must_be_some_words(office, make_user, reason):
    person = make_user()
    response = office.post(
        "/admin/reason/", {"person": person.pk, "reason": reason, "what": "memory"}
    )
    assert response.status_code == 400 and "field-error" in response.text
    assert not person.looks.exists()


def test_a_reason_leads_back_only_to_this_site(office, subject):
    assert give_reason(office, subject, "Why", "//example.com/").url == "/admin/"


def test_selected_facts_ask_one_reason_for_all_their_owners(office, make_subject):
    subjects = [make_subject(), make_subject()]
    chosen = {"action": "show", "index": 0, "_selected_action": [each.fact for each in subjects]}
    listed = answer_form(office, office.post(MEMORY, chosen)).text
    for each in subjects:
        assert each.marker in listed and f"/turns/{each.turns[0]}/" in listed


def test_a_link_to_a_message_finds_its_page(office, admin, make_user):
    person = make_user()
    conversation = unqueued(person, *(f"Message {n}." for n in range(TURNS_A_PAGE + 1)))
    start_look(person, admin, "A complaint", "content")
    turns = f"/admin/accounts/user/{person.pk}/conversations/{conversation.pk}/turns/"
    for turn in conversation.turns.order_by("-number")[:2]:
        page = office.get(f"{turns}{turn.pk}/", follow=True).text
        assert turn.content in page and "Page " in page
