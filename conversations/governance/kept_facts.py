"""Takes erased words out of the facts that stay."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from conversations.governance.removal import Removal, outside
from conversations.governance.repeats import Erased
from conversations.memory.facts import CORRECTED
from conversations.memory.models import Fact, FactSource
from conversations.memory.queue import EMBED_AGAIN
from conversations.memory.reading.rules import claim_of, claims_in
from conversations.models import Turn
from knowledge.search.terms import names_in, terms_of
from ragchat.accounts.encryption import seal
from ragchat.base.jobs import send_on_commit

_SOURCES_READ = 20


@dataclass(frozen=True)
class Rewording:
    fact: Fact
    text: str
    lost: Erased


def rewordings(batch: QuerySet[Turn], going: QuerySet[Turn]) -> Iterator[Rewording]:
    """A fact has the words of its first source, which may have said more than the others did."""
    sourced = FactSource.objects.filter(turn__in=batch).values("fact")
    for fact in Fact.objects.filter(pk__in=sourced, by_hand=False):
        others = fact.sources.filter(outside(going, "turn")).order_by("turn__created_at")
        said = list(others.values_list("quote", "turn__created_at")[:_SOURCES_READ])
        lost = set(terms_of(fact.text)).difference(terms_of("\n".join(quote for quote, _ in said)))
        if said and lost:
            text = _worded(fact, *said[0])
            if lost := lost.difference(terms_of(text)):
                yield Rewording(fact, text, Erased(frozenset(lost), frozenset(names_in(fact.text))))


def reword(removal: Removal, rewording: Rewording) -> None:
    owner_id = rewording.fact.owner_id
    removal.rewrite(
        Fact.objects.filter(pk=rewording.fact.pk),
        "reworded_facts",
        text=seal(owner_id, rewording.text),
        vector=seal(owner_id, b""),
        embedder="",
    )
    if not removal.is_preview:
        send_on_commit(EMBED_AGAIN)


def delete_facts(removal: Removal, facts: QuerySet[Fact]) -> None:
    """A correction has the topic of the fact that it corrected, and so perhaps its words."""
    typed = Fact.objects.filter(by_hand=True, owner__in=facts.values("owner"))
    corrections = [fact for fact in typed.exclude(pk__in=facts) if fact.value.startswith(CORRECTED)]
    going = {fact.topic: fact for fact in facts} if corrections else {}
    for fact in corrections:
        if (old := going.get(fact.topic)) and Erased.said(old.text).is_repeated_in(fact.topic):
            topic = seal(fact.owner_id, old.pk.hex)
            removal.rewrite(Fact.objects.filter(pk=fact.pk), "", topic=topic)
    removal.delete(facts)


def _worded(fact: Fact, quote: str, said_at: datetime) -> str:
    same = (claim for claim in claims_in(quote, said_at) if claim.topic == fact.topic)
    return (next(same, None) or claim_of(quote, said_at)).text
