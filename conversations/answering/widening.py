"""Chooses the passages for a model to read, the most needed first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, takewhile, zip_longest
from typing import TypeVar

from conversations.answering.evidence import Evidence
from knowledge.search.hits import Hit

T = TypeVar("T")

_WIDENED = 3
_REACH = 8  # passages each way
_OF_A_NAMED_FILE = 60
_FAR_BEHIND = 1.3  # in search score
_AS_GOOD = 0.3
_SEVERAL = 2


def wide_sources(evidence: Evidence) -> list[Hit]:
    """The best, then what stands around them, and then the rest."""
    ranked = in_turn(evidence.found.hits, *evidence.found.alone.values())
    best = ranked[: _WIDENED + len(evidence.query.parts)]
    spans = [
        (hit, hit.position - _REACH, hit.position + _REACH + 1) for hit in best if hit.length != 1
    ]
    files = evidence.files_meant or evidence.openings_of(evidence.attached.of_the_project)
    spans += [(opening, 0, _OF_A_NAMED_FILE) for opening in files]
    read = evidence.shelf.read(spans)
    around = [_around(hit, _of_document(hit, read)) for hit in best]
    meant = in_turn(*(_of_document(opening, read) for opening in files))
    return in_turn([*best, *in_turn(in_turn(*around), meant, ranked[len(best) :])])


def few_sources(evidence: Evidence) -> list[Hit]:
    """A passage far behind the best costs a small model time, and leads it astray."""
    alone = list(evidence.found.alone.values())
    rankings = [evidence.found.hits, *(hits[:1] for hits in alone)]
    close = [[hit for hit in hits if hit.score > hits[0].score - _FAR_BEHIND] for hits in rankings]
    best = in_turn(*close)
    chosen = in_turn([*best[:1], *continuation(evidence, best[:1]), *best])
    # So do figures that are beside the point.
    return [replace(hit, uploaded=None) for hit in chosen[: evidence.tuning.sources]]


def continuation(evidence: Evidence, hits: Sequence[Hit]) -> list[Hit]:
    """What follows a passage that breaks off in a sentence, or that only opens a list."""
    open_ended = [hit for hit in hits if hit.text.endswith((":", "：")) or _breaks_off(hit)]
    read = evidence.shelf.read([(h, h.position + 1, h.position + _REACH) for h in open_ended])
    return [
        each
        for hit in open_ended
        for each in _section(hit, _of_document(hit, read)) or _of_document(hit, read)[:1]
    ]


def left_out_of(evidence: Evidence, used: Sequence[Hit]) -> str:
    """A notice, if the best document has several more passages that match about as well."""
    hits, ids = evidence.found.hits, {hit.passage_id for hit in used}
    if not hits:
        return ""
    close = [hit for hit in _of_document(hits[0], hits) if hit.score > hits[0].score - _AS_GOOD]
    count = len(_of_document(hits[0], used))
    if not count or sum(hit.passage_id not in ids for hit in close) < _SEVERAL:
        return ""
    return (
        f"This rests on {count} of that document's {hits[0].length:,} passages, and more of them "
        "match, so a list or a count may not be whole."
    )


def in_turn(*rankings: Iterable[Hit]) -> list[Hit]:
    """The first of each, then the second of each, and so on. No passage comes twice."""
    first: dict[int, Hit] = {}
    for hit in filter(None, chain(*zip_longest(*rankings))):
        first.setdefault(hit.passage_id, hit)
    return list(first.values())


def evenly(items: Sequence[T], count: int) -> list[T]:
    """From the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(i * (len(items) - 1) / max(count - 1, 1))] for i in range(count)]


def _breaks_off(hit: Hit) -> bool:
    last_line = hit.text.rpartition("\n")[2]
    return hit.page is not None and last_line[-1:].islower() and ": " not in last_line


def _around(hit: Hit, read: Sequence[Hit]) -> list[Hit]:
    """Its neighbours, and then the rest of its section, which may be a list."""
    after = [each for each in read if 0 < each.position - hit.position <= _REACH]
    before = [each for each in reversed(read) if 0 < hit.position - each.position <= _REACH]
    return in_turn(after[:1] + _section(hit, after), before[:1] + _section(hit, before))


def _section(hit: Hit, onwards: Iterable[Hit]) -> list[Hit]:
    """As far as they are under its heading, directly or in a subsection."""
    return list(
        takewhile(lambda each: f"{each.heading} > ".startswith(f"{hit.heading} > "), onwards)
    )


def _of_document(hit: Hit, passages: Iterable[Hit]) -> list[Hit]:
    return [each for each in passages if each.document_id == hit.document_id]
