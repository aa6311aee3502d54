import pytest

from conversations.governance.access_reasons import start_look
from conversations.governance.wording import publish_wording
from tests.support.clients import expect


@pytest.mark.both_profiles
def test_the_audit_log_is_filtered_by_the_short_id_that_it_shows(office, member):
    gone, other = member.start(), member.start()
    for chat in (gone, other):
        expect(member.delete(f"conversations/{chat}/"))
    assert f">{gone[:8]}<" in office.get("/admin/audit/").text
    found = office.get("/admin/audit/", {"person": gone[:8]}).text
    assert gone in found and other not in found
    assert "Nobody has that name" in office.get("/admin/audit/", {"person": "abc"}).text


def test_a_member_is_told_of_an_export_and_of_new_wording(browse, admin, subject):
    own = browse(subject.user)
    assert "has changed since you chose" not in own.get("/memory/").text
    start_look(subject.user, admin, "An access request", "export")
    publish_wording("We remember more.", admin)
    assert "An export of everything" in own.get("/privacy/").text
    assert "has changed since you chose" in own.get("/memory/").text


def test_an_asker_rewords_a_question_and_sees_that_it_was_handled(browse, member, staff):
    chat = member.start()
    answer = member.ask(chat, "Do we ship to Peru?")["id"]
    reworded = {"question": "Do we ship kayaks to Peru?"}
    expect(member.post(f"conversations/{chat}/turns/{answer}/report/", json=reworded))
    queue = browse(staff.user).get("/gaps/").text
    assert "ship kayaks" in queue and ">Unanswered<" in queue
    assert not member.turns(chat)[1]["handled"]
    (sent,) = expect(staff.get("gaps/questions/"))["results"]
    expect(staff.patch(f"gaps/questions/{sent['id']}/", json={"handled": True}))
    assert member.turns(chat)[1]["handled"]


def test_errors_and_headings_are_in_plain_words(office, member):
    blank = member.patch(f"conversations/{member.start()}/", json={"title": " "})
    assert expect(blank, 400)["detail"] == "The title may not be blank."
    assert "Name for programs" in office.get("/admin/assistants/assistant/").text
    refused = office.post("/admin/assistants/assistant/add/", {"name": "HR", "slug": "h r"}).text
    assert "Use only the letters" in refused and "“slug”" not in refused
