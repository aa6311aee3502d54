"""The real local models, which work out each batch only once."""

from functools import lru_cache
from types import SimpleNamespace

import numpy as np


def cache_results(patch):
    import ctranslate2

    load = ctranslate2.Encoder

    def load_with_cache(*arguments, **options):
        model = load(*arguments, **options)

        @lru_cache(maxsize=2048)
        def states(ids, types):
            output = model.forward_batch(_as(list, ids), token_type_ids=_as(list, types))
            return SimpleNamespace(last_hidden_state=np.array(output.last_hidden_state))

        def forward_batch(ids, token_type_ids):
            return states(_as(tuple, ids), _as(tuple, token_type_ids))

        return SimpleNamespace(forward_batch=forward_batch)

    patch.setattr(ctranslate2, "Encoder", load_with_cache)


def _as(kind, rows):
    return kind(map(kind, rows))
