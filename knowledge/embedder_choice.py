"""Which embedder the store is moving to, when workers disagree during a rolling restart.

Each would otherwise undo the other's work for ever. The worker that started last chooses, and its
choice lapses once no worker with that embedder renews it. It is a file in the shared data folder.
"""

import time

from django.conf import settings

_LEASES_TO_LAPSE = 3  # a sweep reaches only one of the workers
_chosen_here: set[str] = set()


def is_chosen(embedder_id: str) -> bool:
    """Also makes or renews the choice, where this worker may."""
    file = settings.DATA_DIR / "embedder"
    try:
        chosen, age = file.read_bytes(), time.time() - file.stat().st_mtime
    except FileNotFoundError:
        chosen, age = b"", float("inf")
    if chosen == embedder_id.encode():
        file.touch()
    elif embedder_id not in _chosen_here or age > _LEASES_TO_LAPSE * settings.LEASE_SECONDS:
        file.touch(0o600)
        file.write_bytes(embedder_id.encode())
    else:
        return False
    _chosen_here.add(embedder_id)
    return True
