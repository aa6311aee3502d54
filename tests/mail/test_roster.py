import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from conversations.operations.roster import MOST_PEOPLE, read_roster
from ragchat.accounts.groups import create_group
from ragchat.accounts.models import Invitation, User
from ragchat.base.errors import Refusal
from tests.support.browsing import hidden_fields
from tests.support.jobs import drain
from tests.support.mailbox import SITE

GROUPS = ["Sales", "Büro Köln", "Research, Europe"]


@pytest.fixture(autouse=True)
def groups(admin):
    return [create_group(name, admin) for name in GROUPS]


def people_in(data):
    roster = read_roster(data)
    assert not roster.faults
    return [(each.invitee.address, each.invitee.role, each.group_names) for each in roster.entries]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    people=st.lists(
        st.tuples(
            st.sampled_from(["", "Staff", "admin "]), st.lists(st.sampled_from(GROUPS), unique=True)
        ),
        min_size=1,
        max_size=6,
    ),
    order=st.permutations(range(4)),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\r\n", "\n", "\r"]),
)
def test_a_sheet_reads_the_same_however_it_is_saved(people, order, delimiter, encoding, ending):
    rows = [["E-mail address", "Role", "Groups", "Name"]]
    rows += [[f"P{n}@x.org", role, "; ".join(of), "Ng, Zoë"] for n, (role, of) in enumerate(people)]
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=ending)
    writer.writerows([[row[at] for at in order] for row in [*rows, [""] * 4]])
    assert people_in(text.getvalue().encode(encoding)) == [
        (f"p{n}@x.org", role.strip().lower() or "member", of) for n, (role, of) in enumerate(people)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a@x.org",
        "a@x.org,member,\n",
        "sep=;\nCourriel;Nom\na@x.org;Aimée\n",
        "New starters,\n,\nManager,Email\nboss@x.org,Al Ng <a@x.org>\n",
    ],
)
def test_headings_are_optional(text):
    assert people_in(text.encode("cp1252")) == [("a@x.org", "member", [])]


def test_each_bad_row_is_named_by_its_number_in_the_sheet(ann):
    rows = ["Email,Role,Groups", "no address,,", "a@x.org,,", "", "A@x.org,,", "b@x.org,boss,"]
    rows += ["c@x.org,,Sails", ",staff,", "ann@example.org,,", "d@x.org e@x.org,,"]
    roster = read_roster("\n".join([*rows, "f@x.org,,Sales,Büro Köln"]).encode())
    assert [entry.row for entry in roster.entries] == [3]
    causes = {2: "not an email", 5: "Row 3", 6: "boss", 7: "Sails", 8: "no address"}
    causes |= {9: "already has", 10: "row of its own", 11: "more cells"}
    assert [fault.row for fault in roster.faults] == list(causes)
    assert all(causes[fault.row] in fault.why for fault in roster.faults)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"PK\x03\x04", "workbook"),
        (b"Name\nAl\n", "no email address"),
        (b'Email\n"a@x.org\nb@x.org', "never closed"),
        (b"a@x.org\n" * (MOST_PEOPLE + 1), "Split it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_says_why(data, why):
    with pytest.raises(Refusal, match=why):
        read_roster(data)


def test_what_was_previewed_is_sent_once_and_gives_the_address_role_and_groups(
    browse, office, mailbox, groups
):
    file = SimpleUploadedFile("people.csv", b"a@x.org,staff,sales\nb@x.org,,\n")
    shown = hidden_fields(office.post("/people/invite/preview/", {"file": file}), "shown")
    assert not Invitation.objects.exists()
    for _ in range(2):
        office.post("/people/invite/send/", shown)
    office.post(f"/people/invitations/{Invitation.objects.get(email='b@x.org').pk}/withdraw/")
    drain()
    assert len(mailbox.messages) == 1
    password = dict.fromkeys(["password", "repeated"], "a long enough password")
    browse().post(mailbox.link("a@x.org").removeprefix(SITE), {"username": "al", **password})
    user = User.objects.get(email="a@x.org")
    assert (user.role, list(user.groups.all())) == ("staff", groups[:1])
