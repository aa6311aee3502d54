"""What a capable model, and a small one, is told and given to read."""

from dataclasses import dataclass

from conversations.answering.browsing import passages_asked_for, spread_over
from conversations.answering.evidence import Evidence
from conversations.answering.gate import TO_ASK_A_MODEL, Gate, supported_memories
from conversations.answering.instructions import for_a_capable_model, for_a_small_model
from conversations.answering.prompt import Brief
from conversations.answering.purposes import Purpose
from conversations.answering.said_earlier import statement_asked_about
from conversations.answering.verified import sole_answer
from conversations.answering.widening import few_sources, wide_sources
from conversations.assistants.personas import Persona
from conversations.memory.reading.statements import is_about_oneself, only_tells

_MAY_BE_TOLD = 0.2
_OF_WHOLE_FILES = 5000  # characters
# Without these, a small model repeats an earlier answer, or makes up facts for an introduction.
_ANSWER_CUE = "Answer this from the sources: "
_MEMORY_CUE = "Answer this from what the user said, if they did: "
_PROGRESS_CUE = "Answer this by summing up what was said in the other chats: "
_ACKNOWLEDGE_CUE = "Acknowledge this briefly, adding no facts: "


@dataclass(frozen=True)
class Verdict:
    brief: Brief
    passes: bool
    margin: float  # the documents'


def brief_a_capable_model(evidence: Evidence, persona: Persona, has_tools: bool) -> Brief:
    languages = evidence.shelf.languages() if has_tools else []
    instructions = for_a_capable_model(persona.general_knowledge, has_tools, languages)
    return Brief(instructions, wide_sources(evidence), marks_memories=True, all_recalled=True)


def brief_a_small_model(evidence: Evidence, persona: Persona, has_tools: bool) -> Verdict:
    """Given passages on returns, it would say that you ship to Peru. So the gate comes first."""
    instructions = for_a_small_model(persona.general_knowledge, has_tools)
    margin = Gate(evidence).margin(TO_ASK_A_MODEL, until_passed=True)
    if whole := passages_asked_for(evidence):
        fitting = _OF_WHOLE_FILES * len(whole) // sum(len(hit.text) for hit in whole)
        sources = spread_over(whole, max(fitting, evidence.tuning.sources))
        return Verdict(Brief(instructions, sources, len(whole)), True, margin)
    if evidence.progress_asked_for:
        return Verdict(Brief(instructions, cue=_PROGRESS_CUE, all_recalled=True), True, margin)
    if evidence.purpose in (Purpose.REWORDING, Purpose.OVERVIEW):
        return Verdict(Brief(instructions, few_sources(evidence)), True, margin)
    if evidence.purpose != Purpose.SEARCH and not evidence.recollection.narrowed().relevant:
        return Verdict(Brief(instructions), True, margin)
    is_told = only_tells(evidence.question)
    if verified := sole_answer(
        evidence
    ):  # beside what it corrects, a small model would mix the two
        return Verdict(Brief(instructions, verified, cue=_ANSWER_CUE * (not is_told)), True, margin)
    if margin >= 0 or evidence.files_meant:
        cue = "" if is_told or evidence.recollection.narrowed().relevant else _ANSWER_CUE
        return Verdict(Brief(instructions, few_sources(evidence), cue=cue), True, margin)
    closest = max((memory.meaning for memory in evidence.recollection.relevant), default=0)
    is_personal = is_about_oneself(evidence.question) and closest >= _MAY_BE_TOLD and not is_told
    if is_personal or (not is_told and supported_memories(evidence)):
        return Verdict(Brief(instructions, cue=_MEMORY_CUE, all_recalled=True), True, margin)
    passes = bool(is_told or statement_asked_about(evidence))
    return Verdict(Brief(instructions, cue=_ACKNOWLEDGE_CUE * is_told), passes, margin)
