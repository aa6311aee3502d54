import csv
import io
import re
import secrets
import uuid
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from conversations.doors.admin.audit import BATCH
from ragchat.accounts.users import add_user, new_user
from ragchat.audit.log import record
from ragchat.audit.models import AuditEntry
from tests.support.browsing import visitor


def actions(office, **filters):
    return re.findall("<td><code>(.*?)</code>", office.get("/admin/audit/", filters).text)


def test_it_is_filtered_by_person_action_and_day(office, make_user):
    person, today = make_user(), timezone.now().date()
    record("token.issued", person.pk, uuid.uuid4())
    both, day = ["token.issued", "user.created"], timedelta(days=1)
    assert actions(office, person=person.username.upper()) == both
    assert actions(office, person=person.pk, since=today - day, until=today + day) == both
    assert actions(office, person=person.pk, action="user.created") == ["user.created"]
    assert actions(office, person=person.pk, until=today - 2 * day) == []
    assert actions(office, person=person.pk, since=today + 2 * day) == []
    assert "Nobody has that name" in office.get("/admin/audit/?person=nobody").text


def test_verifying_names_an_altered_entry(office):
    assert "The log is whole" in office.post("/admin/audit/verify/", follow=True).text
    number = record("group.created", None, None)
    entry = AuditEntry.objects.filter(number=number)
    entry.update(action="group.deleted")
    try:
        page = office.post("/admin/audit/verify/", follow=True).text
    finally:
        entry.update(action="group.created")
    assert f"Entry {number} was altered" in page


def test_the_csv_streams_every_matching_entry_and_its_cells_stay_text(
    office, admin, quoting_server
):
    people = [add_user(new_user(f"{sign}SUM{secrets.token_hex(4)}"), "member") for sign in "+-@"]
    subject = uuid.uuid4()
    with transaction.atomic():
        numbers = [
            record("memory.marked", people[n % 3].pk, subject, note='=1,"2"')
            for n in range(BATCH + 2)
        ]
    browser = visitor(quoting_server)
    browser.cookies["ragchat_session"] = office.cookies["ragchat_session"].value
    response = browser.get(f"/admin/audit/export/?person={subject}")
    assert "Content-Length" in browser.get("/admin/audit/").headers
    assert "Content-Length" not in response.headers  # so it was sent as it was made

    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert [int(row["number"]) for row in rows] == numbers
    assert {row["actor"] for row in rows} == {f"'{person.username}" for person in people}
    assert rows[0]["details"] == r'{"note": "=1,\"2\""}'
    assert AuditEntry.objects.filter(action="audit.exported", actor_id=admin.pk).count() == 1
