"""An export is no way back into a document that is closed, or a memory that is withheld."""

import json
from collections import defaultdict
from collections.abc import Container
from uuid import UUID

from conversations.governance.models import HeldRow
from conversations.history.checking.doubts import unsupported_in
from conversations.history.standing import (
    WITHHELD,
    Ground,
    Standing,
    from_json,
    standings,
    withheld_among,
)
from conversations.memory.models import Learning
from conversations.memory.state import state_of
from conversations.models import Basis, Source, Turn
from conversations.transfer.export.paging import Row
from ragchat.accounts.models import User


def withhold_sources(user: User, sources: list[Row], document: str = "document") -> None:
    judged = standings(
        user.pk,
        {n: frozenset([_ground(row, document)]) for n, row in enumerate(sources) if row[document]},
    )
    for place, row in enumerate(sources):
        row["withheld"] = judged[place] == Standing.WITHHELD
        if row["withheld"]:
            row.update(filename=None, page=None, heading=None, text=None)


def withhold_answers(user: User, turns: list[Row]) -> None:
    grounds = {
        row["id"]: frozenset(Ground(*each.values()) for each in row["rests_on"]) for row in turns
    }
    judged = standings(user.pk, grounds)
    drawn_on = {row["id"]: {used["turn"] for used in row["used_turns"]} for row in turns}
    withheld = withheld_among(user.pk, list(set(grounds).union(*drawn_on.values())))
    for row in turns:
        row["ai_generated"] = row["role"] == Turn.Role.ASSISTANT
        row["outdated"] = judged[row["id"]] == Standing.OUTDATED
        row["withheld"] = row["id"] in withheld
        if row["withheld"]:
            row.update(content=WITHHELD, forgotten=[], doubts=[], steps=[])
        row["unsupported"] = unsupported_in(row["content"], row["doubts"])
        if row["trace"] and withheld & {row["id"], *drawn_on[row["id"]]}:
            row["trace"]["query"] = ""
    for row in to_be_forgotten(user, "turns", turns):
        if row["learning"] and row["learning"]["state"] != Learning.State.FORGOTTEN:
            row["learning"]["state"] = Learning.State.PRIVATE


def withhold_reports(user: User, sent: list[Row]) -> None:
    withheld = withheld_among(user.pk, [row["answer"] for row in sent])
    for row in sent:
        if row["report"] and row["answer"] in withheld:
            row["report"]["answer"] = WITHHELD


def to_be_forgotten(user: User, kind: str, rows: list[Row]) -> list[Row]:
    """An export holds no requests to forget, so an import must find these marked."""
    requests = state_of(user.pk).to_forget
    named = {pk for request in requests for pk in request[kind]}
    is_all = any(request["everything"] for request in requests)
    return [row for row in rows if is_all or str(row["id"]) in named]


def withhold_summaries(user: User, summaries: list[Row]) -> None:
    grounds = {place: from_json(row.pop("grounds")) for place, row in enumerate(summaries)}
    judged = standings(user.pk, grounds)
    for place, row in enumerate(summaries):
        if judged[place] == Standing.WITHHELD:
            row["text"] = "This summary is withheld, with an answer that it covers."


def unpack_held(user: User, held: list[Row]) -> None:
    """For an admin, whose legal hold it is, the copies are whole."""
    for row in held:
        row["content"] = json.loads(row["content"])


def withhold_held(withheld: Container[str], user: User, held: list[Row]) -> None:
    unpack_held(user, held)
    copies = defaultdict(list)
    for row in held:
        copies[row["table"]].append(row["content"])
    withhold_sources(user, copies["conversations.Source"], "document_id")
    for turn in copies["conversations.Turn"]:
        if turn["id"] in withheld:
            turn["content"] = WITHHELD
    for report in copies["conversations.Report"] if withheld else ():
        report["answer"] = None
    for step in copies["assistants.Step"]:
        if step["answer_id"] in withheld:
            step.update(arguments=None, result=None)
    for table, column in (("conversations.Trace", "query"), ("memory.Summary", "text")):
        for digest in copies[table] if withheld else ():
            digest[column] = None


def withheld_with_held(user: User) -> set[str]:
    """The ids of the answers that would be withheld if nothing of theirs had been deleted."""
    held = HeldRow.objects.filter(owner=user)
    if not held.exists():
        return set()
    grounds = defaultdict(set)
    links = held.filter(table__in=[Basis._meta.label, Source._meta.label])
    for link in map(json.loads, links.values_list("content", flat=True).iterator()):
        if link.get("cited", True) and not link["attachment_id"]:
            grounds[link["answer_id"]].add(_ground(link, "document_id"))
    judged = standings(user.pk, {pk: frozenset(its) for pk, its in grounds.items()})
    deleted = {pk for pk, standing in judged.items() if standing == Standing.WITHHELD}
    return deleted | set(map(str, withheld_among(user.pk, user.turns.all())))


def _ground(link: Row, document: str) -> Ground:
    """A copy that release 0.1.0 held has no revision."""
    pk = link[document]
    return Ground(UUID(str(pk)) if pk else None, None, link.get("revision", 0))
