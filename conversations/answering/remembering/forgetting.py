"""Forgets what was meant, or asks first, and says what really happened."""

from collections.abc import Sequence
from dataclasses import replace

from conversations.answering.exchange import Exchange
from conversations.answering.memory_lines import day_of
from conversations.answering.replies import Reply, counted
from conversations.governance.confirming import ask_first, forget_now, settle_request
from conversations.governance.erasure.receipts import Receipt
from conversations.governance.erasure.targets import AllMemory, Memories
from conversations.history.markdown import as_markdown
from conversations.memory.recall.meant import Forgettable, Meant
from conversations.memory.recall.search import FACT, TURN, Memory, as_memory
from ragchat.base.text import clean_line

NOTHING = Reply("I found nothing like that in my memory, so nothing was changed.")
_MOST_NAMED = 20
_LONGEST_NAMED = 200
_STAY = "Your messages stay in their conversations until you delete them."
_ASK = (
    "Say “yes” to forget it for good, or “no” to keep it. Until you answer, here or on the Memory "
    "page, I will not use it in any other conversation."
)


def forget(exchange: Exchange, known: Forgettable, meant: Meant) -> Reply:
    if not meant.memories:
        return NOTHING
    going = known.with_all_that_tells(meant.memories)
    target = target_of(exchange, going)
    if not meant.is_sure:
        ask_first(target, exchange.answer.pk)
        return _naming("Is this what you want me to forget?", known, going, _ASK)
    reply = _naming("I have forgotten:", known, going, _STAY)
    receipt = forget_now(target, exchange.answer.pk, [fact.row.pk for fact in known.facts])
    return replace(reply, notice=_held(receipt))


def target_of(exchange: Exchange, going: Sequence[Memory]) -> Memories:
    facts, turns = ([m.id for m in going if m.kind == kind] for kind in (FACT, TURN))
    # The request names what is to be forgotten, so it is kept from later prompts as well.
    return Memories(exchange.user, tuple(facts), (*turns, exchange.question.pk))


def ask_about_everything(exchange: Exchange, known: Forgettable) -> Reply:
    facts = list(map(as_memory, known.facts))
    lead = (
        f"Shall I forget everything? That is {counted(exchange.user.facts.count(), 'fact')} about "
        "you, and all that I can recall from your conversations."
    )
    reply = _naming(lead, known, facts, _ASK)
    ask_first(AllMemory(exchange.user), exchange.answer.pk)
    return reply


def confirm(exchange: Exchange, forgets: bool) -> Reply:
    assert exchange.question.parent_id
    receipt = settle_request(
        exchange.user, exchange.question.parent_id, forgets, exchange.answer.pk
    )
    if receipt is None:
        return Reply("I have kept it, and will use it again.")
    facts = counted(receipt.erased.get("facts", 0), "fact")
    text = f"I have forgotten what I asked you about, with {facts} in all. {_STAY}"
    return Reply(text, notice=_held(receipt))


def _naming(lead: str, known: Forgettable, going: Sequence[Memory], close: str) -> Reply:
    """Each line is linked to what it quotes, so that it is erased along with it."""
    origins = {fact.row.pk: fact.origins for fact in known.facts}
    turns = {memory.id for memory in going if memory.kind == TURN}
    listed = [m for m in going if not any(o.turn in turns for o in origins.get(m.id, ()))]
    shown, lines, links = known.showable(listed), [], []
    for memory in listed[:_MOST_NAMED]:
        if memory.id not in shown:
            lines.append(f"- Something from {day_of(memory.said_at)} that I do not repeat here")
            continue
        for origin in origins.get(memory.id, ())[:1]:
            memory = replace(memory, kind=TURN, id=origin.turn, text=origin.quote)
        lines.append(f"- “{as_markdown(clean_line(memory.text)[:_LONGEST_NAMED])}”")
        if memory.kind == TURN or close == _ASK:  # a typed fact that has gone leaves no link
            links.append(replace(memory, why=("listed",)))
    if rest := listed[_MOST_NAMED:]:
        lines.append(f"- {len(rest)} more")
    text = "\n\n".join(filter(None, [lead, "\n".join(lines), close]))
    return Reply(text, memories=tuple(links), is_private=True)


def _held(receipt: Receipt) -> str:
    return receipt.note * receipt.held
