"""What one run of a memory suite gave, before it is scored. Turns go by the suite's ids."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Answer:
    text: str
    used: list[str] = field(default_factory=list)  # recalled, or the source of a fact that was
    declined: bool = False
    failed: bool = False


@dataclass(frozen=True)
class Result:
    ranking: list[str]
    answers: dict[str, Answer] = field(default_factory=dict)  # "on" and "off", if it was sampled


def to_json(results: Sequence[Result]) -> str:
    return json.dumps([asdict(result) for result in results])


def from_json(text: str) -> list[Result]:
    return [
        Result(each["ranking"], {name: Answer(**a) for name, a in each["answers"].items()})
        for each in json.loads(text)
    ]
