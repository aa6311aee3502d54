"""Puts a verified answer before the documents, if the question may be the one that it answers."""

from collections.abc import Callable, Sequence

import numpy as np

from knowledge.search.candidates import Candidate
from ragchat.inference.encoder import Floats

# Its fit is its closeness to the question, alone and in context, less this share of the documents'.
_DOCUMENTS = 0.65
_IN_CONTEXT = 0.6
# A correction is close to the passage that it corrects, which may use the asker's words for it.
_LIKE_THE_BEST = 0.75
_BEST_FEW = 3
_MAY_FIT, _FITS = 0.3, 0.74
_AHEAD = 0.01


def verified_first(
    found: Sequence[Candidate],
    meaning: Floats,
    in_context: Floats,
    closeness_to: Callable[[Floats | None], Floats],
    scores: Floats,
) -> int | None:
    """Raises `scores`. Returns the place of one that fits so well that no model need judge it."""
    verified = [i for i, each in enumerate(found) if each.hit.verified_at]
    if not verified:
        return None
    best = [i for i in np.argsort(-scores) if i not in verified][:_BEST_FEW]
    fit = meaning + _IN_CONTEXT * in_context
    if best:
        fit -= _DOCUMENTS * (meaning[best].max() + _IN_CONTEXT * in_context[best].max())
        fit += _LIKE_THE_BEST * np.max([closeness_to(found[i].vector) for i in best], axis=0)
    first = max(verified, key=lambda i: fit[i])
    if fit[first] >= _MAY_FIT:
        scores[first] = scores.max() + _AHEAD
    return int(first) if fit[first] >= _FITS else None
