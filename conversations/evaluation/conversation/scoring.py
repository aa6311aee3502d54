"""Scores one turn. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from enum import StrEnum

from conversations.evaluation.conversation.asking import Result
from conversations.evaluation.conversation.suite import Case
from conversations.evaluation.matching import holds
from conversations.history.citations import without_citations
from conversations.models import Turn


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    WRONGLY_DECLINED = "wrongly_declined"
    NOT_DECLINED = "not_declined"
    FAILED = "failed"
    UNSCORED = "unscored"


def verdict_of(case: Case, result: Result) -> Verdict:
    if result.failed:
        return Verdict.FAILED
    if not case.is_scored:
        return Verdict.UNSCORED
    if result.declined != case.decline:
        return Verdict.WRONGLY_DECLINED if result.declined else Verdict.NOT_DECLINED
    answer = without_citations(result.answer)  # or [29] would pass for the number
    is_right = _has_fact(case, [answer]) and not any(holds(answer, words) for words in case.none)
    return Verdict.RIGHT if is_right else Verdict.WRONG


def score(case: Case, result: Result, has_model: bool) -> dict[str, float]:
    """Only the figures that apply to this turn: each is 0 or 1, or a size."""
    if not case.is_scored:
        return {}
    verdict = verdict_of(case, result)
    right = verdict == Verdict.RIGHT
    scores: dict[str, float]
    if case.decline:
        scores = {"right": right, "unanswerable_declined": result.declined}
    else:
        wrongly = verdict == Verdict.WRONGLY_DECLINED
        scores = {"right": right, "answerable_right": right, "wrongly_declined": wrongly}
    # An answer that was quoted after the model failed keeps no record of the prompt.
    is_unknown = result.model_error and result.mode != Turn.Mode.MODEL
    if has_model and (case.any or case.all) and not is_unknown:
        scores["prompt_held_fact"] = _has_fact(case, result.given)
    if not (result.declined or result.failed):  # or declining would pass for being brief
        scores["answer_characters"] = len(result.answer)
    if result.prompt_characters is not None:
        scores["prompt_characters"] = result.prompt_characters
    return {name: float(value) for name, value in scores.items()}


def _has_fact(case: Case, texts: Sequence[str]) -> bool:
    def found(words: str) -> bool:
        return any(holds(text, words) for text in texts)

    return all(map(found, case.all)) and (not case.any or any(map(found, case.any)))
