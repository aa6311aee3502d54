"""Erases memory. The turns that it came from stay in their conversations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Q, QuerySet

from conversations.governance.erasure import lineage
from conversations.governance.erasure.redaction import Redactor
from conversations.governance.erasure.removal import Removal, outside
from conversations.governance.erasure.repeats import Erased
from conversations.memory.models import (
    Consent,
    Fact,
    FactSource,
    Learning,
    MemoryState,
    RecallEntry,
    Summary,
    UsedMemory,
)
from conversations.memory.reading.rules import worded
from conversations.memory.recall.usable import drawn_from_elsewhere
from conversations.memory.state import EMBED_AGAIN, request_work
from conversations.models import Turn
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import names_in, terms_of
from ragchat.accounts.encryption import seal
from ragchat.base.jobs import send_on_commit

_SOURCES_READ = 20


def forget(removal: Removal, facts: QuerySet[Fact], turns: QuerySet[Turn]) -> None:
    """What the facts came from, and all of `turns`, is kept from every later prompt.

    The links to those turns stay, for when the rest of their words are erased.
    """
    quotes: dict[UUID, list[tuple[str, Erased]]] = defaultdict(list)
    sources = FactSource.objects.filter(fact__in=facts)
    stated = sources.values_list("turn", "quote", "fact__text", "fact__sensitive")
    for turn_id, quote, text, is_sensitive in stated:
        quotes[turn_id].append((quote, Erased.said(text, is_sensitive)))
    for turn in turns:
        if [0, len(turn.content)] not in turn.forgotten:
            quotes[turn.pk].append((turn.content, Erased.said(turn.content)))
    said = Turn.objects.filter(pk__in=list(quotes))

    redactor = Redactor(removal, said, facts)
    for turn in said:
        for _, erased in quotes[turn.pk]:
            redactor.said_in(turn, erased)
            redactor.recalled_by(UsedMemory.objects.filter(turn=turn), erased)
        if not removal.is_preview:
            spans = [span for each in quotes[turn.pk] for span in _spans(turn.content, *each)]
            Turn.objects.filter(pk=turn.pk).update(forgotten=[*turn.forgotten, *spans])
    redactor.redact()
    lineage.erase_digests(removal, said)
    _bar_with_replies(removal, list(quotes))
    erase_facts(removal, facts, said)


def purge_facts(removal: Removal, facts: QuerySet[Fact]) -> None:
    """For those that ran out. What stated them stays in its conversation, and only there."""
    sources = FactSource.objects.filter(fact__in=facts)
    _bar_with_replies(removal, list(sources.values_list("turn", flat=True)))
    links = drawn_from_elsewhere(UsedMemory.objects.filter(fact__in=facts))
    lineage.bar_from_recall(removal, Turn.objects.filter(pk__in=links.values("answer")))
    delete_facts(removal, facts)


def _bar_with_replies(removal: Removal, turn_ids: list[UUID]) -> None:
    replies = Q(parent__in=turn_ids, role=Turn.Role.ASSISTANT)
    lineage.bar_from_recall(removal, Turn.objects.filter(Q(pk__in=turn_ids) | replies))


def erase_facts(
    removal: Removal, facts: QuerySet[Fact], said: QuerySet[Turn] | None = None
) -> None:
    _unlink(removal, UsedMemory.objects.filter(fact__in=facts), facts, said)
    for batch in removal.batches(facts):
        delete_facts(removal, batch)


def erase_all_memory(removal: Removal, owner_id: UUID) -> None:
    """Summaries stay, as each is only its own conversation's."""
    facts = Fact.objects.filter(owner=owner_id)
    learned = Learning.objects.filter(owner=owner_id).exclude(state=Learning.State.FORGOTTEN)
    # An imported paste was never to be read, and without its row it could be.
    learned = learned.exclude(state=Learning.State.PRIVATE, consent=Consent.OFF)
    removal.delete_all(learned)  # first, so that no worker adds more
    removal.delete_all(RecallEntry.objects.filter(owner=owner_id, shared=True))
    recalled = UsedMemory.objects.filter(turn__owner=owner_id)
    _unlink(removal, recalled.exclude(turn__conversation=F("answer__conversation")), facts)
    erase_facts(removal, facts)
    summarised = list(Summary.objects.filter(owner=owner_id).values_list("pk", flat=True))
    if not removal.is_preview:
        MemoryState.objects.filter(pk=owner_id).update(to_forget=[])
        if summarised:
            request_work(summarised)


def _unlink(
    removal: Removal,
    links: QuerySet[UsedMemory],
    facts: QuerySet[Fact],
    said: QuerySet[Turn] | None = None,
) -> None:
    for batch in removal.batches(links.order_by()):
        redactor = Redactor(removal, Turn.objects.none() if said is None else said, facts)
        redactor.recalled_by(batch)
        redactor.redact()
        removal.delete(batch)


def _spans(content: str, quote: str, erased: Erased) -> Iterable[list[int]]:
    """Where the quotation is, and any other sentence that says the same."""
    if quote not in content:
        return [[0, len(content)]]
    others = [s for s in split_sentences(content.replace(quote, "\n")) if erased.is_repeated_in(s)]
    return [
        [start, start + len(part)]
        for part in {quote, *others}
        for start in range(len(content))
        if content.startswith(part, start)
    ]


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
            text, _ = worded(*said[0])
            if lost := lost.difference(terms_of(text)):
                yield Rewording(fact, text, Erased(frozenset(lost), frozenset(names_in(fact.text))))


def reword(removal: Removal, rewording: Rewording) -> None:
    owner_id = rewording.fact.owner_id
    removal.rewrite(
        Fact.objects.filter(pk=rewording.fact.pk),
        "reworded_facts",
        text=seal(owner_id, rewording.text),
        names=seal(owner_id, ""),
        vector=seal(owner_id, b""),
        embedder="",
    )
    if not removal.is_preview:
        send_on_commit(EMBED_AGAIN)


def delete_facts(removal: Removal, facts: QuerySet[Fact]) -> None:
    """A later fact has the topic of the one that it replaced, and so perhaps its words."""
    telling = {f.topic: f for f in facts if Erased.said(f.text).is_repeated_in(f.topic)}
    heirs = defaultdict(list)
    if telling:
        for fact in Fact.objects.filter(owner__in=facts.values("owner")).exclude(pk__in=facts):
            heirs[fact.topic].append(fact)
    for topic, old in telling.items():
        if set(terms_of(topic)).difference(*(terms_of(fact.text) for fact in heirs[topic])):
            rows = Fact.objects.filter(pk__in=[fact.pk for fact in heirs[topic]])
            removal.rewrite(rows, "", topic=seal(old.owner_id, old.pk.hex))
    removal.delete(facts)
