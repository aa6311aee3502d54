"""Reads whom to invite from a spreadsheet's CSV: an address, and perhaps a role and groups."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, takewhile

from knowledge.parsers.sheets.delimited import records_of
from knowledge.parsers.types import Unreadable
from ragchat.accounts.addresses import checked_address
from ragchat.accounts.invitations import Invitee, addresses_in_use
from ragchat.accounts.models import Group, Role
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line

MOST_PEOPLE = 2000
_ROWS_ABOVE = 20  # for a title and the headings
_HEADINGS = {
    "address": {"address", "email", "emailaddress"},
    "role": {"role"},
    "groups": {"group", "groups"},
}

Rows = list[tuple[int, list[str]]]  # each with the number that a spreadsheet shows beside it


@dataclass(frozen=True)
class Entry:
    row: int
    invitee: Invitee
    group_names: list[str]


@dataclass(frozen=True)
class Fault:
    row: int
    text: str
    why: str


@dataclass(frozen=True)
class Roster:
    entries: list[Entry]
    faults: list[Fault]
    heading_row: int  # 0 if there is none
    unused_headings: list[str]


def read_roster(data: bytes) -> Roster:
    rows = _rows(data)
    heading_row, headings = _headings(rows)
    rows = [(number, cells) for number, cells in rows if number > heading_row]
    if len(rows) > MOST_PEOPLE:
        raise Refusal(f"A file can invite up to {MOST_PEOPLE:,} people. Split it.")
    columns = _columns(headings, rows)
    groups = {group.name.casefold(): group for group in Group.objects.all()}
    in_use, entries, faults = addresses_in_use(), [], []
    for number, cells in rows:
        values = {name: cells[at] for name, at in columns.items() if at < len(cells)}
        try:
            address = _address(values.get("address", ""))
            if address in in_use:
                raise Refusal(in_use[address])
            if headings and any(cells[len(headings) :]):
                raise Refusal("It has more cells than there are headings.")
            role, chosen = _role(values.get("role", "")), _groups(values.get("groups", ""), groups)
        except Refusal as refusal:
            faults.append(Fault(number, ", ".join(filter(None, cells))[:200], refusal.detail))
        else:
            in_use[address] = f"Row {number} has the same address."
            invitee = Invitee(address, role, [str(group.pk) for group in chosen])
            entries.append(Entry(number, invitee, [group.name for group in chosen]))
    unused = [name for at, name in enumerate(headings) if name and at not in columns.values()]
    return Roster(entries, faults, heading_row, unused)


def _rows(data: bytes) -> Rows:
    if data.startswith(b"PK\x03\x04"):
        raise Refusal("This is a workbook. Save it as CSV, and choose that file.")
    try:
        numbered = (
            (number, [cell.strip() for cell in record])
            for number, record in enumerate(records_of(data), 1)
        )
        return list(islice((row for row in numbered if any(row[1])), MOST_PEOPLE + _ROWS_ABOVE + 1))
    except Unreadable as error:
        raise Refusal(str(error)) from None


def _headings(rows: Rows) -> tuple[int, list[str]]:
    """Of the rows above the first address, the one that names a column, or else the fullest."""
    above = takewhile(lambda row: "@" not in "".join(row[1]), rows[:_ROWS_ABOVE])
    return max(
        above, key=lambda row: (len(_named(row[1])), sum(map(bool, row[1]))), default=(0, [])
    )


def _named(headings: list[str]) -> dict[str, int]:
    plain = ["".join(filter(str.isalpha, each.partition("(")[0])).casefold() for each in headings]
    return {
        name: at
        for at, heading in reversed(list(enumerate(plain)))
        for name, spellings in _HEADINGS.items()
        if heading in spellings
    }


def _columns(headings: list[str], rows: Rows) -> dict[str, int]:
    addresses = Counter(at for _, cells in rows for at, cell in enumerate(cells) if "@" in cell)
    if not addresses:
        raise Refusal("There is no email address in this file.")
    named = _named(headings)
    if named.get("address") not in addresses:
        named["address"] = addresses.most_common(1)[0][0]
    at = named["address"]
    return named if headings else {"address": at, "role": at + 1, "groups": at + 2}


def _address(cell: str) -> str:
    if not cell:
        raise Refusal("It has no address.")
    if cell.count("@") > 1:
        raise Refusal("Give each address a row of its own.")
    if cell.endswith(">"):  # as a mail program copies it, after a name
        cell = cell[:-1].rpartition("<")[2]
    return checked_address(cell.removeprefix("mailto:"))


def _role(cell: str) -> str:
    if (role := cell.casefold() or Role.MEMBER.value) not in Role.values:
        raise Refusal(f"The role must be member, staff or admin, not “{cell[:50]}”.")
    return role


def _groups(cell: str, known: dict[str, Group]) -> list[Group]:
    """A group's own name may have a comma in it."""
    names = [cell]
    for separator in (r"[;|\n]", ","):
        names = [
            part
            for name in names
            for part in ([name] if _key(name) in known else re.split(separator, name))
        ]
    for name in names:
        if _key(name) and _key(name) not in known:
            raise Refusal(f"There is no group “{name.strip()[:100]}”. Create it first.")
    return [known[key] for key in dict.fromkeys(map(_key, names)) if key]


def _key(name: str) -> str:
    return clean_line(name).casefold()
