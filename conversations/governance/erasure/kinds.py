"""What each kind of erasure does. Any of them can be run again, and then does what is left."""

from uuid import UUID

from django.db.models import Q

from conversations.governance.erasure import accounts, forgetting, sources, turns
from conversations.governance.erasure.removal import Removal
from conversations.governance.erasure.targets import Kind
from conversations.governance.models import Erasure
from conversations.memory.models import Fact
from conversations.models import Conversation, Rating, SentQuestion, Share, Trace, Turn


def remove_rows(removal: Removal, erasure: Erasure) -> None:
    subject, parts = erasure.subject_id, erasure.parts
    match Kind(erasure.kind):
        case Kind.TURN:
            turns.erase_turn(removal, subject)
        case Kind.ALL_TURNS:
            turns.clear(removal, Conversation.objects.filter(pk=subject))
        case Kind.CONVERSATION:
            turns.erase_conversations(removal, Conversation.objects.filter(pk=subject))
        case Kind.PROJECT:
            turns.erase_project(removal, subject)
            if parts.get("replayed"):
                moved_in = Conversation.objects.filter(pk__in=parts.get("conversations", ()))
                turns.erase_conversations(removal, moved_in)
                for pk in parts.get("files", ()):
                    sources.erase_attachment(removal, UUID(pk))
        case Kind.MEMORIES:
            facts = Fact.objects.filter(owner=subject, pk__in=parts["facts"])
            said = Turn.objects.filter(owner=subject, pk__in=parts["turns"])
            forgetting.forget(removal, facts, said)
        case Kind.ALL_MEMORY:
            forgetting.erase_all_memory(removal, subject)
        case Kind.EXPIRED:
            _erase_expired(removal, subject, erasure)
        case Kind.ACCOUNT:
            accounts.erase_account(removal, subject)
        case Kind.CLOSED_ACCOUNT:
            accounts.close_account(removal, subject)
        case Kind.HOLD:
            accounts.lift_hold(removal, subject)
        case Kind.DOCUMENT:
            sources.erase_document(removal, subject)
        case Kind.OUTDATED_ANSWERS:
            sources.erase_outdated(removal, subject, parts["before"])
        case Kind.ATTACHMENT:
            sources.erase_attachment(removal, subject)
        case Kind.SENT_QUESTION:  # the first release's ledger names the turn
            removal.delete(SentQuestion.objects.filter(Q(pk=subject) | Q(question=subject)))
        case Kind.RATING:
            removal.delete(Rating.objects.filter(pk=subject))
        case Kind.SHARE:
            removal.delete(Share.objects.filter(pk=subject))


def _erase_expired(removal: Removal, owner_id: UUID, erasure: Erasure) -> None:
    """Nothing is redacted: the answers that stay are younger, and within their own time."""
    parts = erasure.parts
    idle = Conversation.objects.filter(
        pk__in=parts["conversations"], updated_at__lte=parts["found_at"]
    )
    turns.erase_conversations(removal, idle, redact=False)
    forgetting.purge_facts(removal, Fact.objects.filter(pk__in=parts["facts"]))
    if before := parts["traces_before"]:
        removal.delete_all(Trace.objects.filter(owner=owner_id, created_at__lt=before))
