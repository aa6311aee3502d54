"""Puts what a newer edition says before what an older one said on the same point."""

import calendar
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from knowledge.search.candidates import Candidate
from knowledge.search.terms import terms_of
from ragchat.inference.encoder import Floats

_EDITION = re.compile(r"(?<!\d)(?:(?:19|20)\d\d(?:\d\d){0,2}|[vV]?\d\d?)(?!\d)|[\W_]")
_MONTHS = frozenset(terms_of(" ".join(calendar.month_name)))
_LESS_CLOSE = 0.15  # a new edition may use other words than the question, and the old one, did
_SAME_POINT = 0.5  # passages this close to each other get twice that leeway
_AHEAD = 0.01


def newest_first(
    found: Sequence[Candidate],
    terms: Sequence[str],
    meaning: Floats,
    closeness_to: Callable[[Floats | None], Floats],
    scores: Floats,
) -> None:
    """Raises `scores`. Editions are dated documents whose names differ only in date or version."""
    series = defaultdict(list)
    for i, hit in enumerate(each.hit for each in found):
        if hit.dated and (
            name := _EDITION.sub("", str(PurePosixPath(hit.filename).with_suffix("")))
        ):
            series[name.casefold(), re.sub(r"\d", "", hit.heading)].append(i)
    for places in series.values():
        if len({found[i].hit.dated for i in places}) == 1:
            continue
        best = max(places, key=lambda i: scores[i])
        asked_for = _singling_out(found[best], terms, [found[i] for i in places])
        leeway = _LESS_CLOSE * (1 + (closeness_to(found[best].vector) > _SAME_POINT))
        is_close = meaning > meaning[best] - leeway
        alike = [i for i in places if is_close[i] and asked_for <= found[i].terms.keys()]
        newest = max(alike, key=lambda i: (found[i].hit.dated, scores[i]))
        if newest != best:
            scores[newest] = scores[best] + _AHEAD


def _singling_out(best: Candidate, terms: Sequence[str], series: Sequence[Candidate]) -> set[str]:
    """The question's words that ask for that one, as in "the rate in 2023" or "Acme's invoice"."""

    def documents(term: str = "") -> int:
        return len({each.hit.document_id for each in series if not term or term in each.terms})

    held = best.terms.keys() & terms
    return {t for t in held if t.isdigit() or t in _MONTHS or documents(t) < documents() / 2}
