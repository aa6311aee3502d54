"""Puts what a newer edition says before what an older one said on the same point."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from knowledge.search.candidates import Candidate
from ragchat.inference.encoder import Floats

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
    """Raises `scores`. Editions are dated documents whose names differ only in their digits."""
    numbers = {term for term in terms if term.isdigit()}
    series = defaultdict(list)
    for i, hit in enumerate(each.hit for each in found):
        name = re.sub(r"[\W\d_]", "", str(PurePosixPath(hit.filename).with_suffix("")))
        if hit.dated and name:
            series[name.casefold(), re.sub(r"\d", "", hit.heading)].append(i)
    for places in series.values():
        best = max(places, key=lambda i: scores[i])
        asked_for = numbers & found[best].terms.keys()  # as in "the rate in 2023"
        leeway = _LESS_CLOSE * (1 + (closeness_to(found[best].vector) > _SAME_POINT))
        is_close = meaning > meaning[best] - leeway
        alike = [i for i in places if is_close[i] and asked_for <= found[i].terms.keys()]
        newest = max(alike, key=lambda i: (found[i].hit.dated, scores[i]))
        if newest != best:
            scores[newest] = scores[best] + _AHEAD
