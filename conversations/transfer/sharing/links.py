"""Makes a link to a conversation, and reads one. Revoking it is an erasure."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from conversations.answering.pictures import BY_OCR
from conversations.history.conversations import find_conversation
from conversations.history.standing import Ground, as_json, from_json, standings
from conversations.models import Share, Source, Turn
from conversations.transfer.sharing.offering import Part, files_in, offer, parts_of, text_of
from knowledge.library.sightings import note_sightings
from knowledge.models import Sighting
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound

MAX_LINKS = 50


@dataclass(frozen=True)
class Shown:
    turn: Turn
    text: str
    sources: Sequence[Source]  # only those that it cites

    @property
    def notice(self) -> str:
        """The others are about its owner's own settings."""
        return BY_OCR * (BY_OCR in self.turn.notice)


def draft_link(
    user: User, conversation_id: UUID, files: Collection[UUID], seen: Collection[UUID] | None
) -> Share:
    """Not stored. With `seen`, it has no turn but those, whatever has been said since."""
    conversation = find_conversation(user, conversation_id)
    parts = [
        part
        for part in offer(conversation, files)
        if not part.left_out and (seen is None or {turn.pk for turn in part.turns} <= set(seen))
    ]
    if not parts:
        raise Conflict("Nothing in this conversation can be shared.")
    grounds = {str(turn.pk): as_json(part.grounds) for part in parts for turn in part.turns}
    included = sorted(map(str, files_in(parts)))
    return Share(
        conversation=conversation, owner=user, turns=list(grounds), grounds=grounds, files=included
    )


@transaction.atomic
def store_link(share: Share) -> Share:
    """The same again gives the link that there is."""
    others = list(find_conversation(share.owner, share.conversation_id, lock=True).shares.all())
    if same := next((each for each in others if each.turns == share.turns), None):
        return same
    if len(others) >= MAX_LINKS:
        raise Conflict(f"A conversation has up to {MAX_LINKS} links. Revoke one first.")
    share.save()
    # Not by its own id, with which an admin could read it without giving a reason.
    record("share.created", share.owner_id, share.conversation_id, turns=len(share.turns))
    return share


def find_link(share_id: UUID) -> Share:
    for share in Share.objects.filter(pk=share_id, owner__is_active=True):
        return share
    raise NotFound("This link was revoked, or its conversation was deleted.")


def read_link(reader: User, share: Share) -> list[Sequence[Shown]]:
    """By question. An empty one stands for each run that is left out."""
    parts = parts_of(share.conversation, list(map(UUID, share.turns)))
    grounds = {
        place: part.grounds.union(*(from_json(share.grounds[str(turn.pk)]) for turn in part.turns))
        for place, part in enumerate(parts)
    }
    for_owner, for_reader = (standings(pk, grounds) for pk in (share.owner_id, reader.pk))
    allowed = [
        part
        for place, part in enumerate(parts)
        if not (for_owner[place] or for_reader[place]) and all(map(text_of, part.turns))
    ]
    documents = (each.document_id for part in allowed for each in part.grounds)
    note_sightings(reader, filter(None, documents), Sighting.How.ANSWER)
    runs: list[Sequence[Shown]] = []
    last = None
    for shown in as_shown(allowed):
        runs += [(), shown] if shown[0].turn.parent_id != last else [shown]
        last = shown[-1].turn.pk
    return [*runs, ()] if parts and parts[-1].turns[-1].pk != last else runs


def as_shown(parts: Sequence[Part]) -> list[list[Shown]]:
    turns = [turn for part in parts for turn in part.turns]
    cited = Source.objects.filter(answer__in=turns, cited=True)
    sources = defaultdict(list)
    for source in cited.select_related("document", "attachment"):
        sources[source.answer_id].append(source)
    return [
        [Shown(turn, text_of(turn), _among(sources[turn.pk], part)) for turn in part.turns]
        for part in parts
    ]


def _among(sources: Sequence[Source], part: Part) -> list[Source]:
    """Access was judged by its grounds, so nothing else may show."""
    return [
        s for s in sources if Ground(s.document_id, s.attachment_id, s.revision) in part.grounds
    ]
