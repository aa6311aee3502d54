"""Has the embedder tell a sensitive statement from an ordinary one, and both from a remark."""

from collections.abc import Sequence
from enum import Enum, auto

from conversations.memory.reading.likeness import Examples
from conversations.memory.reading.statements import CLAUSE_JOINT, is_about_oneself
from knowledge.search.sentences import split_sentences


class Matter(Enum):
    SENSITIVE = auto()
    ORDINARY = auto()
    REMARK = auto()


_EXAMPLES = Examples(
    {
        Matter.SENSITIVE: (
            "I have a medical condition",
            "I was diagnosed with an illness",
            "I am having hospital treatment",
            "I take prescription medication",
            "I have a food allergy or intolerance",
            "I am pregnant",
            "I have a disability",
            "I have a learning difficulty",
            "I have lost my hearing or sight",
            "I struggle with my mental health",
            "I am recovering from an addiction",
            "My patient number is 123",
            "I belong to a religion",
            "I pray and go to worship",
            "I vote for a political party",
            "I am gay",
            "I am transgender",
            "My ethnicity and race",
            "I am a member of a trade union",
            "I have a criminal record",
            "I am in debt",
            "My salary is 30,000",
            "My visa and immigration status",
            "My passport number is 123",
        ),
        Matter.ORDINARY: (
            "I live in a city",
            "I work at a company",
            "I work as a nurse or a doctor",
            "I am an engineer",
            "I am in the finance team",
            "My name is Alex",
            "My manager is Alex",
            "My project is called Atlas",
            "My office number is 12",
            "I have a pet",
            "I have a car",
            "I have a daughter",
            "I am married",
            "I like a food",
            "I am vegetarian",
            "I play a sport",
            "I speak a language",
            "I use an app",
            "I am away this week",
            "I prefer short answers",
        ),
        Matter.REMARK: (
            "I have a question",
            "I have a problem",
            "I have an error",
            "I have no idea",
            "I am confused",
            "I am tired and hungry",
            "I am fine",
            "I am sorry",
            "I am back",
            "I am looking for something",
            "I am unable to log in",
            "I like that",
        ),
    }
)
_ALIKE = 0.38
_MOST_PARTS = 100


def matters_of(statements: Sequence[str]) -> list[Matter]:
    return [
        matter if likeness >= _ALIKE else Matter.ORDINARY
        for matter, likeness in _EXAMPLES.closest(statements)
    ]


def sensitive_sentences(message: str) -> list[str]:
    """Each clause is judged too, since the rest of a sentence can drown it."""
    parts = [
        (sentence, part)
        for sentence in split_sentences(message)
        for part in dict.fromkeys([sentence, *CLAUSE_JOINT.split(sentence)])
        if is_about_oneself(part)
    ][:_MOST_PARTS]
    judged = zip(parts, matters_of([part for _, part in parts]), strict=True)
    return [sentence for (sentence, _), matter in judged if matter == Matter.SENSITIVE]
