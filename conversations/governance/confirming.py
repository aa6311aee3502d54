"""A request to forget that waits for the person's word. Until then, none of it is used."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.receipts import Receipt
from conversations.governance.erasure.targets import AllMemory, Memories
from conversations.memory.models import Learning, MemoryState
from conversations.memory.state import lock_memory, note_change, state_of
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound


@transaction.atomic
def ask_first(target: Memories | AllMemory, asked_in: UUID) -> None:
    """An earlier request that was never answered stays withheld, but is no part of this one."""
    earlier = lock_memory(target.user.pk).to_forget
    facts, turns = (target.fact_ids, target.turn_ids) if isinstance(target, Memories) else ((), ())
    request = {
        "answer": str(asked_in),
        "everything": isinstance(target, AllMemory),
        "facts": list(map(str, facts)),
        "turns": list(map(str, turns)),
    }
    _store(target.user, [*earlier, request])


def forget_now(
    target: Memories | AllMemory, asked_in: UUID | None, known: Collection[UUID] = ()
) -> Receipt:
    """`known` are the facts that were there when the target was chosen."""
    user = target.user
    receipt = erase(target, user, asked_in=asked_in)
    # A worker may have learned from those turns since. It no longer can.
    if isinstance(target, Memories):
        late = user.facts.filter(sources__turn__in=target.turn_ids).exclude(pk__in=known)
        if late_ids := tuple(set(late.values_list("pk", flat=True))):
            erase(Memories(user, late_ids), user, asked_in=asked_in)
    return receipt


def requests_of(user: User) -> Iterator[dict[str, Any]]:
    for request in state_of(user.pk).to_forget:
        turns = user.turns.filter(pk__in=request["turns"])
        facts = user.facts.filter(Q(pk__in=request["facts"]) | Q(sources__turn__in=turns))
        turns = turns.filter(fact_sources=None).exclude(learning__state=Learning.State.FORGOTTEN)
        texts = [*facts.values_list("text", flat=True), *turns.values_list("content", flat=True)]
        yield {
            "id": request["answer"],
            "everything": request["everything"],
            "texts": list(dict.fromkeys(texts)),
        }


def settle_request(
    user: User, request_id: UUID, forgets: bool, asked_in: UUID | None = None
) -> Receipt | None:
    """A request is known by the answer that asked. Without `forgets`, all of it is used again."""
    request = state_of(user.pk).request_in(request_id)
    if request is None:
        raise NotFound("This request has already been answered.")
    receipt = None
    if forgets and request["everything"]:
        # First the facts by name, which takes the words that stated them out of each window.
        named = forget_now(Memories(user, tuple(user.facts.values_list("pk", flat=True))), asked_in)
        rest = forget_now(AllMemory(user), asked_in)
        receipt = replace(rest, erased=dict(Counter(named.erased) + Counter(rest.erased)))
    elif forgets:
        facts, turns = (tuple(map(UUID, request[kind])) for kind in ("facts", "turns"))
        receipt = forget_now(Memories(user, facts, turns), asked_in)
    with transaction.atomic():
        _store(user, [each for each in lock_memory(user.pk).to_forget if each != request])
    return receipt


def _store(user: User, requests: list[dict[str, Any]]) -> None:
    MemoryState.objects.filter(pk=user.pk).update(to_forget=requests)
    note_change(user.pk, "facts_version")
