"""Takes what rests on something erased out of the answers that were shown it.

That is each sentence that the model marked with it, or that repeats it. A sensitive fact is shown
to few answers, and takes each of them whole.

An answer was shown a memory if a link says so, and every earlier turn of its own conversation,
through the window or the summary. Whatever was shown a redacted answer is read next.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import QuerySet

from conversations.governance.erasure import lineage
from conversations.governance.erasure.removal import ROWS_AT_ONCE, Redaction, Removal, outside
from conversations.governance.erasure.repeats import Erased
from conversations.history.citations import without_citations
from conversations.history.standing import withheld_among
from conversations.history.tree import branch_ids
from conversations.memory.models import Fact, Learning, UsedMemory
from conversations.models import Conversation, Turn
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of
from ragchat.accounts.encryption import seal

REDACTED = r"*\[erased\]*"
FORGOTTEN = "*What was quoted here has since been forgotten.*"
_LEAD = re.compile(r"(?:[-*+>#]+ |\d+[.)] )*")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")  # in JSON, where its letter would join the next word
_TURNS_LOOKED_BACK = 20


@dataclass
class _Exposure:
    """What one conversation's answers were shown, by the numbers of turns."""

    at: dict[int, set[Erased]] = field(default_factory=lambda: defaultdict(set))
    after: dict[int, set[Erased]] = field(default_factory=lambda: defaultdict(set))


class Redactor:
    def __init__(self, removal: Removal, turns: QuerySet[Turn], facts: QuerySet[Fact]) -> None:
        """`turns` and `facts` are going, so they are neither redacted nor anything's excuse."""
        self._removal, self._turns, self._facts = removal, turns, facts
        self._due: dict[UUID, _Exposure] = defaultdict(_Exposure)
        self._followed: set[tuple[UUID, Erased]] = set()
        self._marked: dict[UUID, dict[int, Erased]] = defaultdict(dict)  # by answer, and by link
        self._lost: set[str] = set()  # the terms that facts which stay are losing

    def said_in(self, turn: Turn, erased: Erased) -> None:
        self._due[turn.conversation_id].after[turn.number].add(erased)

    def lost_by(self, fact_id: UUID, erased: Erased) -> None:
        self._lost |= erased.terms
        if erased.is_echoed_by(erased.terms):
            self.recalled_by(UsedMemory.objects.filter(fact=fact_id), erased)

    def recalled_by(self, links: QuerySet[UsedMemory], erased: Erased | None = None) -> None:
        wordings: dict[str, Erased] = {}
        rows = links.filter(outside(self._turns, "answer")).values_list(
            *("pk", "spans", "answer", "answer__conversation", "answer__number"),
            *("fact__text", "fact__sensitive", "turn__content"),
        )
        for pk, spans, answer_id, conversation_id, number, fact, sensitive, turn in rows.iterator():
            text = fact or turn or ""
            if text not in wordings:
                wordings[text] = erased or Erased.said(text, bool(sensitive))
            self._due[conversation_id].at[number].add(wordings[text])
            if spans:
                self._marked[answer_id][pk] = wordings[text]

    def redact(self) -> None:
        while self._due:
            self._read(*self._due.popitem())

    def _read(self, conversation_id: UUID, exposure: _Exposure) -> None:
        self._removal.lock(Conversation.objects.filter(pk=conversation_id))
        carried: set[Erased] = set()
        last = max([*exposure.at, *exposure.after])
        for answer in self._answers(conversation_id, min([*exposure.at, *exposure.after])):
            for number in [number for number in exposure.after if number < answer.number]:
                carried |= exposure.after.pop(number)
            if answer.number > last and not carried:
                break
            linked = exposure.at.get(answer.number, set())
            if answer.status != Turn.Status.STREAMING:
                carried |= self._redact(answer, carried | linked, linked)
            elif carried or linked:
                lineage.interrupt(self._removal, answer)

    def _answers(self, conversation_id: UUID, first: int) -> Iterator[Turn]:
        answers = Turn.objects.filter(conversation=conversation_id, role=Turn.Role.ASSISTANT)
        answers = answers.filter(outside(self._turns)).order_by("number")
        while page := list(answers.filter(number__gte=first)[:ROWS_AT_ONCE]):
            yield from page
            first = page[-1].number + 1

    def _redact(self, answer: Turn, shown: set[Erased], linked: set[Erased]) -> set[Erased]:
        """Returns those that it repeats."""
        found = self._redact_steps(answer, shown) if answer.has_steps else {}
        if shown and not _holds_nothing_said(answer):
            found |= self._repeats(answer, shown)
            for part, erased in self._rests_on(answer, linked):
                # A later answer may pick up the names in the paraphrase.
                passages = " ".join(answer.sources.values_list("text", flat=True))
                found.setdefault(part, set()).update([erased, Erased.coined(part, passages)])
        text = answer.content
        for part in sorted(found, key=len, reverse=True):
            text = text.replace(part, _LEAD.match(part)[0] + REDACTED)  # type: ignore[index]
        if not found and linked and answer.mode == Turn.Mode.RECALLED and REDACTED not in text:
            found, text = {text: shown}, FORGOTTEN  # it is a copy, in words too plain to be told
        if found and answer.content != FORGOTTEN:
            self._store(answer, text, found)
            return set().union(*found.values())
        return set()

    def _rests_on(self, answer: Turn, linked: set[Erased]) -> Iterator[tuple[str, Erased]]:
        """In whatever words."""
        is_left = answer.mode == Turn.Mode.MODEL and answer.content not in ("", REDACTED)
        for erased in linked if is_left else ():
            if erased.is_sensitive:
                yield answer.content, erased
        marked = self._marked.get(answer.pk, {})
        for link in answer.used_memories.filter(pk__in=marked) if marked else ():
            for start, end in link.spans:
                if (part := answer.content[start:end]).strip() and REDACTED not in part:
                    yield part, marked[link.pk]

    def _redact_steps(self, answer: Turn, shown: set[Erased]) -> dict[str, set[Erased]]:
        """A model words a tool's arguments from its prompt, and the result may echo them."""
        found: dict[str, set[Erased]] = {}
        for step in answer.steps.all():
            text = _ESCAPED_SPACE.sub(" ", f"{step.arguments} {step.result}")
            if repeated := {erased for erased in shown if erased.is_repeated_in(text)}:
                found[f"{step.tool}({step.arguments})"] = repeated
                arguments, result = (seal(step.owner_id, each) for each in ("{}", "[erased]"))
                row = answer.steps.filter(pk=step.pk)
                self._removal.rewrite(row, "", arguments=arguments, result=result)
        return found

    def _repeats(self, answer: Turn, shown: set[Erased]) -> dict[str, set[Erased]]:
        only_quotes = answer.mode == Turn.Mode.RECALLED  # one memory a line
        parts = answer.content.splitlines() if only_quotes else split_sentences(answer.content)
        suspects = [
            (part, erased)
            for part in parts
            for erased in shown
            if erased.spared.isdisjoint([part, answer.content])
            and erased.is_repeated_in(without_citations(part))
        ]
        if not suspects:
            return {}
        passages = " ".join(answer.sources.values_list("text", flat=True))
        own = {*terms_of(passages), *self._other_origins(answer)}
        found = defaultdict(set)
        in_passages = {erased for erased in shown if erased.is_quoted_in(passages)}
        for part, erased in suspects:
            is_quoted = erased not in in_passages and erased.is_quoted_in(part)
            if is_quoted or erased.is_echoed_by(set(terms_of(without_citations(part))) - own):
                found[part].add(erased)
        return found

    def _other_origins(self, answer: Turn) -> set[str]:
        """Words that the person also said on its branch, where nothing is being erased."""
        branch = branch_ids(answer.parent_id, 3 * _TURNS_LOOKED_BACK)
        earlier = Turn.objects.filter(outside(self._turns), pk__in=branch, role=Turn.Role.USER)
        said = earlier.exclude(learning__state=Learning.State.FORGOTTEN).order_by("-number")
        kept = Fact.objects.filter(used_in__answer=answer).exclude(pk__in=self._facts)
        in_turns = terms_of("\n".join(said.values_list("content", flat=True)[:_TURNS_LOOKED_BACK]))
        in_facts = set(terms_of("\n".join(kept.values_list("text", flat=True))))
        return (in_facts - self._lost).union(in_turns)

    def _store(self, answer: Turn, text: str, found: Mapping[str, set[Erased]]) -> None:
        earlier = self._removal.redactions.get(answer.pk)
        sentences = tuple(dict.fromkeys([*(earlier.sentences if earlier else ()), *found]))
        is_shown = self._removal.is_preview and not withheld_among(answer.owner_id, [answer.pk])
        self._removal.redactions[answer.pk] = Redaction(
            answer.conversation_id, answer.pk, sentences if is_shown else ()
        )
        row = Turn.objects.filter(pk=answer.pk)
        spans = [[0, len(text)]] if answer.forgotten else []  # an answer is forgotten whole
        self._removal.rewrite(
            row,
            "",
            content=seal(answer.owner_id, text),
            forgotten=spans,
            doubts=_moved(answer.doubts, answer.content, text),
        )
        if not self._removal.is_preview:
            _move_marks(answer, text)
        for erased in set().union(*found.values()):
            if (answer.pk, erased) not in self._followed:
                self._followed.add((answer.pk, erased))
                self.recalled_by(UsedMemory.objects.filter(turn=answer), erased)
        lineage.make_again(self._removal, row)


def _move_marks(answer: Turn, text: str) -> None:
    for link in answer.used_memories.exclude(spans=[]):
        link.spans = _moved(link.spans, answer.content, text)
        link.save(update_fields=["spans"])


def _moved(spans: list[list[int]], old: str, new: str) -> list[list[int]]:
    """To where the sentences that stay now stand."""
    moved, after = [], 0
    for start, end, *rest in sorted(spans):
        if (at := new.find(old[start:end], after)) >= 0:
            moved.append([at, after := at + end - start, *rest])
    return moved


def _holds_nothing_said(answer: Turn) -> bool:
    """A document's words, or the product's own. A model's refusal may well name what was asked."""
    if answer.mode == Turn.Mode.FIXED:
        return "“" not in answer.content
    return answer.mode in (Turn.Mode.QUOTED, Turn.Mode.CLARIFYING)
