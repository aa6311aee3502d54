"""What an export holds. To add a table, add it to `TABLES`, or to the `parts` of the one whose
rows it belongs inside, and describe it in docs/export.md. Its JSON and its pages follow."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from conversations.assistants.models import Step
from conversations.governance.models import ConsentRecord, HeldRow, Hold, Inquiry, Look, Retention
from conversations.memory.facts.timeline import all_facts
from conversations.memory.models import Fact, FactSource, Learning, MemoryState, Summary, UsedMemory
from conversations.memory.state import state_of
from conversations.models import (
    Attachment,
    Basis,
    Conversation,
    ImportedTurn,
    Participant,
    Project,
    Rating,
    Report,
    SentQuestion,
    Share,
    Source,
    TeamReply,
    Trace,
    Turn,
    UsedTurn,
)
from conversations.transfer.export import withholding
from conversations.transfer.export.paging import (
    Row,
    Table,
    completed,
    in_batches,
    keyset_pages,
    pages_of,
)
from knowledge.models import Document, Sighting
from ragchat.accounts.models import ApiToken, Identity, Membership, SecondFactor, User
from ragchat.audit.models import AuditEntry


def _add_history(user: User, facts: list[Row]) -> None:
    known = {fact.row.pk: fact for fact in all_facts(state_of(user.pk))}
    facts[:] = [row for row in facts if row["id"] in known]
    for row in facts:
        fact = known[row["id"]]
        row.update(status=fact.status, held_from=fact.times[0], held_until=fact.held_until)
    for row in withholding.to_be_forgotten(user, "facts", facts):
        row["approved"] = False


def _add_paths(user: User, attachments: list[Row]) -> None:
    """By id, since a name may be too long for a disk, or mean something to it."""
    for row in attachments:
        row["path"] = f"files/{row['id']}{PurePath(row['filename']).suffix.lower()}"


TURNS = Table(
    "turns",
    Turn,
    "owner",
    "id conversation parent number role content status mode declined general_knowledge notice "
    "model used_memory after_memory off_branch forgotten doubts created_at",
    joined={"parent_number": "parent__number", "assistant": "assistant__name"},
    finish=withholding.withhold_answers,
    parts=(
        Table(
            "sources",
            Source,
            "answer",
            "number document revision attachment page heading text cited",
            joined={"filename": "document__filename"},
            finish=withholding.withhold_sources,
        ),
        Table("rests_on", Basis, "answer", "document attachment revision"),
        Table("steps", Step, "answer", "number server tool arguments result status created_at"),
        Table("used_turns", UsedTurn, "answer", "turn"),
        Table("used_memories", UsedMemory, "answer", "fact turn why used spans"),
        Table("trace", Trace, "answer", "query figures created_at"),
        Table("rating", Rating, "answer", "helpful comment rated_at experiment arm"),
        Table(
            "sent_to_team",
            SentQuestion,
            "question",
            "id answer handled created_at",
            parts=(
                Table("report", Report, "sent", "question answer comment document"),
                Table("reply", TeamReply, "sent", "text at"),
            ),
            finish=withholding.withhold_reports,
        ),
        Table("imported", ImportedTurn, "turn", "external_id speaker"),
        Table("learning", Learning, "turn", "consent state"),
    ),
)
CONVERSATIONS = Table(
    "conversations",
    Conversation,
    "owner",
    "id title titled_from head project temporary kept_out_of_memory pinned had_attachments "
    "limited_to created_at updated_at",
    parts=(
        Table(
            "summary",
            Summary,
            "conversation",
            "text last_turn grounds",
            finish=withholding.withhold_summaries,
        ),
    ),
    title="Conversations",
)
PROJECTS = Table(
    "projects", Project, "owner", "id name instructions own_memory created_at", title="Projects"
)
FACTS = Table(
    "facts",
    Fact,
    "owner",
    "text id topic value names by_hand project approved sensitive core pinned expires_at "
    "corrected_at created_at",
    parts=(
        Table(
            "sources",
            FactSource,
            "fact",
            "quote turn",
            joined={"conversation": "turn__conversation", "said_at": "turn__created_at"},
        ),
    ),
    finish=_add_history,
    title="Remembered facts",
)
ATTACHMENTS = Table(
    "attachments",
    Attachment,
    "owner",
    "filename id conversation project title size status error warning created_at",
    finish=_add_paths,
    title="Attached files",
)
HELD = Table(
    "held",
    HeldRow,
    "owner",
    "table content deleted_at",
    finish=withholding.unpack_held,
    title="Deleted, but kept under the hold",
)
TABLES = (
    CONVERSATIONS,
    ATTACHMENTS,
    FACTS,
    PROJECTS,
    Table(
        "shares",
        Share,
        "owner",
        "conversation turns grounds files created_at",
        title="Shared links",
    ),
    Table(
        "account",
        User,
        "id",
        "username id email wants_notices role is_active created_at last_login",
        title="Account",
    ),
    Table(
        "groups", Membership, "user", "by_provider", joined={"name": "group__name"}, title="Groups"
    ),
    Table(
        "tokens", ApiToken, "user", "name created_at expires_at last_used_at", title="API tokens"
    ),
    Table("second_factor", SecondFactor, "user", "created_at", title="Two-factor sign-in"),
    Table("identities", Identity, "user", "issuer subject created_at", title="Single sign-on"),
    Table(
        "memory",
        MemoryState,
        "owner",
        "consent chosen_at recipients to_forget",
        title="Memory setting",
    ),
    Table(
        "consents",
        ConsentRecord,
        "owner",
        "choice at recipients",
        joined={"wording": "wording__text", "wording_published_at": "wording__published_at"},
        title="Consent, and its wording",
    ),
    Table(
        "retention",
        Retention,
        "owner",
        "conversations temporary_conversations facts traces earlier applies_at",
        title="Own retention, in days",
    ),
    Table(
        "looks",
        Look,
        "owner",
        "reason at what ids",
        joined={"admin": "admin__username"},
        title="Who looked, and why",
    ),
    Table(
        "experiments",
        Participant,
        "owner",
        "experiment arm answers declined",
        joined={"name": "experiment__name"},
        title="A/B tests",
    ),
    Table(
        "sightings",
        Sighting,
        "owner",
        "document_id how first_on last_on",
        title="Documents that you were given",
    ),
    Table(
        "inquiries", Inquiry, "owner", "reason document_id at", title="Your inquiries as an admin"
    ),
    Table("owned", Document, "owner", "id review_on expires_on", title="Documents in your care"),
    Table("hold", Hold, "owner", "placed_at erase_account", title="Legal hold"),
    HELD,
    Table(
        "audit",
        AuditEntry,
        "actor_id",
        "action number at actor_id subject_id details",
        or_by="subject_id",
        title="Audit entries",
    ),
)


def tables_for(user: User, actor: User) -> list[Table]:
    if actor.is_admin:
        return list(TABLES)
    finish = partial(withholding.withhold_held, withholding.withheld_with_held(user))
    return [replace(HELD, finish=finish) if table is HELD else table for table in TABLES]


def pages_of_turns(user: User) -> Iterator[list[tuple[Row, Row]]]:
    """Each turn with its conversation, in order. A page spans conversations, to save queries."""
    pairs = (
        (conversation, turn)
        for conversations in pages_of(CONVERSATIONS, user)
        for conversation in conversations
        for turns in keyset_pages(
            TURNS, Turn.objects.filter(conversation=conversation["id"]), "number"
        )
        for turn in turns
    )
    for page in in_batches(pairs):
        completed(TURNS, user, [turn for _, turn in page])
        yield page
