"""Precision and recall of fact extraction, on messages that a language model wrote and labelled.

A claim is right when it holds all the words of one of its message's facts. The rules were tuned
on these messages, so expect lower figures on new ones.
"""

import argparse
import asyncio
import json
import os
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from conversations.memory.reading.by_model import Said, read_by_model
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.forms import UnusableReply
from conversations.memory.reading.rules import read_by_rules
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.chat_errors import ChatError

SUITE = Path(__file__).parents[1] / "conversations/evaluation/suites/facts.jsonl"
SAID_AT = datetime(2024, 3, 10, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Example:
    message: str
    facts: list[list[str]]


@dataclass
class Score:
    claims: int = 0
    facts: int = 0
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return 1 - len(self.wrong) / max(self.claims, 1)

    @property
    def recall(self) -> float:
        return 1 - len(self.missed) / max(self.facts, 1)

    def add(self, example: Example, texts: list[str]) -> None:
        self.claims += len(texts)
        self.facts += len(example.facts)
        self.wrong += [t for t in texts if not any(_holds(t, fact) for fact in example.facts)]
        self.missed += [
            example.message for fact in example.facts if not any(_holds(t, fact) for t in texts)
        ]

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.3f} of {self.claims} claims, "
            f"recall {self.recall:.3f} of {self.facts} facts"
        )


def _holds(text: str, words: list[str]) -> bool:
    return all(word.casefold() in text.casefold() for word in words)


def load(path: Path = SUITE) -> list[Example]:
    return [Example(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]


def score_rules(examples: list[Example]) -> Score:
    score = Score()
    for example in examples:
        score.add(example, _by_rules(example.message))
    return score


def _by_rules(message: str) -> list[str]:
    claims = () if holds_secret(message) else read_by_rules(message, SAID_AT).claims
    return [claim.text for claim in claims]


async def score_model(examples: list[Example], url: str) -> tuple[Score, int]:
    """Also counts the failed calls, for which the rules' claims stand."""
    model = ChatModel(ChatConfig(url, temperature=0, silence_seconds=300))
    score, failures = Score(), 0
    for example in examples:
        try:
            (reading,) = await read_by_model(model, [Said(example.message, SAID_AT)], [], Counter())
            score.add(example, [claim.text for claim in reading.claims])
        except (UnusableReply, ChatError):
            score.add(example, _by_rules(example.message))
            failures += 1
    return score, failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="URL", help="an OpenAI-compatible server")
    parser.add_argument("--sample", metavar="N", type=int, help="a seeded sample of the messages")
    parser.add_argument("--suite", type=Path, default=SUITE, help="another file of messages")
    parser.add_argument("--faults", action="store_true", help="list wrong claims and missed facts")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragchat.settings")
    examples = load(options.suite)
    if options.sample:
        examples = random.Random(0).sample(examples, min(options.sample, len(examples)))
    score = score_rules(examples)
    print(f"{len(examples)} model-labelled messages\nRules: {score}")
    if options.model:
        score, failures = asyncio.run(score_model(examples, options.model))
        print(f"With the model: {score}, {failures} failed calls")
    if options.faults:
        for label, texts in (("Wrong", score.wrong), ("Missed", score.missed)):
            for text in texts:
                print(f"{label}: {text!r}")


if __name__ == "__main__":
    main()
