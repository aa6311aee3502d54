"""The settings that may differ from one person's turn to another's, in an A/B test."""

import hashlib
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

ARMS = ("A", "B")


@dataclass(frozen=True)
class Tuning:
    rewriting: bool = True
    history_in_search: bool = True
    sources: int = 6
    past_turns: bool = True
    window_tokens: int = settings.WINDOW_TOKENS


USUAL = Tuning()


@dataclass(frozen=True)
class Trial:
    id: UUID
    tunings: dict[str, Tuning]  # by arm

    def arm_of(self, user_id: UUID) -> str:
        """Every process works out the same arm, and each trial divides people afresh."""
        return ARMS[hashlib.sha256(self.id.bytes + user_id.bytes).digest()[0] % 2]


_trial: Trial | None = None


def use_trial(trial: Trial | None) -> None:
    global _trial
    _trial = trial


def tuning_for(user_id: UUID) -> tuple[Tuning, dict[str, str]]:
    """Also returns what the trace should say of it. It makes no query."""
    if (trial := _trial) is None:
        return USUAL, {}
    arm = trial.arm_of(user_id)
    return trial.tunings[arm], {"experiment": str(trial.id), "arm": arm}
