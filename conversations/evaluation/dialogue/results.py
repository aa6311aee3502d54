"""What one run of a suite gave, before it is scored."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum


class Outcome(StrEnum):
    ANSWERED = "answered"
    DECLINED = "declined"
    ASKED_BACK = "asked_back"
    SMALL_TALK = "small_talk"
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    """Documents go by the suite's ids."""

    outcome: str
    answer: str = ""
    mode: str = ""
    notice: str = ""
    ranking: list[str] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)  # the text that the answer was made from
    gate: dict[str, float | None] = field(default_factory=dict)
    rewrite: str = ""
    model_error: str = ""
    verdicts: dict[str, str] = field(default_factory=dict)  # yes, no, or why there is neither


@dataclass(frozen=True)
class Run:
    results: list[Result]
    not_indexed: dict[str, str]  # each document's cause

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Run":
        run = json.loads(text)
        return cls([Result(**result) for result in run["results"]], run["not_indexed"])
